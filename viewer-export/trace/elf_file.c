#include "viewer-export/trace/elf_file.h"

#include "viewer-export/trace/hex.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

struct elf_file *elf_file_open(const char *path) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return NULL;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return NULL;
  elf_version(EV_CURRENT);
  struct elf_file *file = g_new(struct elf_file, 1);
  *file = (struct elf_file){descriptor, elf_begin(descriptor, ELF_C_READ, NULL)};
  if (elf_kind(file->elf) == ELF_K_ELF)
    return file;
  elf_file_close(file);
  return NULL;
}

void elf_file_close(struct elf_file *file) {
  elf_end(file->elf);
  close(file->descriptor);
  g_free(file);
}

char *elf_file_build_id(const struct elf_file *file) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    Elf_Data *data =
        gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
    GElf_Nhdr note;
    size_t name = 0;
    size_t contents = 0;
    for (size_t next = 0; data && (next = gelf_getnote(data, next, &note, &name, &contents));) {
      const char *bytes = data->d_buf;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
          memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
        return hex_encode(bytes + contents, note.n_descsz);
    }
  }
  return g_strdup("");
}

struct elf_symbol elf_file_symbol_at(const struct elf_file *file, int type, uint64_t address) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
      continue;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
      if (GELF_ST_TYPE(symbol.st_info) == type && symbol.st_shndx != SHN_UNDEF &&
          address - symbol.st_value < symbol.st_size)
        return (struct elf_symbol){elf_strptr(file->elf, header.sh_link, symbol.st_name), symbol.st_value,
                                   symbol.st_size};
  }
  return (struct elf_symbol){0};
}
