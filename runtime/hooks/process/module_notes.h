// What a loaded module says of itself.
#ifndef PARTRACE_HOOKS_PROCESS_MODULE_NOTES_H
#define PARTRACE_HOOKS_PROCESS_MODULE_NOTES_H

#include "runtime/log/events.h"

#include <link.h>
#include <stdbool.h>

// Empty if there is no such ELF note.
struct bytes module_notes_find(const struct dl_phdr_info *info, const char *name, uint32_t type);
// A sum of `enum partrace_note`.
unsigned module_notes_unchecked_parts(const struct dl_phdr_info *info);
// Whether its file's name starts so.
bool module_is_named(const struct dl_phdr_info *info, const char *prefix);

#endif
