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

// The caller frees these with g_free.
// In hexadecimal, like `trace_module.build_id`; empty if there is none.
char *elf_file_build_id(const struct elf_file *file);
// The function that the symbol tables place at a link-time address; null if there is none.
char *elf_file_function_at(const struct elf_file *file, uint64_t address);

#endif
