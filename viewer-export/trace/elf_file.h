// Opens executables and libraries with libelf.
#ifndef PARTRACE_TRACE_ELF_FILE_H
#define PARTRACE_TRACE_ELF_FILE_H

#include <libelf.h>
#include <stdint.h>

struct elf_file {
  int descriptor;
  Elf *elf;
};

// Null if the path is not a readable ELF file.
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

// In hexadecimal, like `trace_module.build_id`; empty if there is none. The caller frees it.
char *elf_file_build_id(const struct elf_file *file);

struct elf_symbol {
  const char *name; // lasts until the file is closed; null if there is no symbol
  uint64_t start;
  uint64_t size;
};

// The function (STT_FUNC) or variable (STT_OBJECT) that the symbol tables place at a link-time address.
struct elf_symbol elf_file_symbol_at(const struct elf_file *file, int type, uint64_t address);

#endif
