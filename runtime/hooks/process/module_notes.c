#include "runtime/hooks/process/module_notes.h"

#include "runtime/log/definitions.h"
#include "runtime/shim/note.h"

#include <string.h>

static size_t pad(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

struct bytes module_notes_find(const struct dl_phdr_info *info, const char *name, uint32_t type) {
  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment != info->dlpi_phdr + info->dlpi_phnum;
       segment++) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
    for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
      size_t contents = pad(at + sizeof *note + note->n_namesz, alignment);
      if (note->n_type == type && note->n_namesz == strlen(name) + 1 &&
          strcmp((const char *)(note + 1), name) == 0)
        return (struct bytes){notes + contents, note->n_descsz};
      at = pad(contents + note->n_descsz, alignment);
    }
  }
  return (struct bytes){0};
}

static bool lacks_sites(const struct dl_phdr_info *info) {
  const struct module_note *note = (const struct module_note *)module_notes_find(info, NOTE_NAME, 1).data;
  return note && site_reference(&note->first_site) == site_reference(&note->end_of_sites);
}

unsigned module_notes_unchecked_parts(const struct dl_phdr_info *info) {
  unsigned parts =
      (module_notes_find(info, PARTRACE_NOTE_NAME, PARTRACE_NOTE_SYNC).data ? PARTRACE_NOTE_SYNC : 0) |
      (module_notes_find(info, PARTRACE_NOTE_NAME, PARTRACE_NOTE_IGNORED).data ? PARTRACE_NOTE_IGNORED : 0);
  return !parts && lacks_sites(info) ? PARTRACE_NOTE_ONLY_LINKED : parts;
}

bool module_is_named(const struct dl_phdr_info *info, const char *prefix) {
  const char *slash = strrchr(info->dlpi_name, '/');
  return strncmp(slash ? slash + 1 : info->dlpi_name, prefix, strlen(prefix)) == 0;
}
