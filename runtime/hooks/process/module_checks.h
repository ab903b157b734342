// Warns of a loaded module that puts the replay in doubt, and refuses one that is not the recorded build.
#ifndef PARTRACE_HOOKS_PROCESS_MODULE_CHECKS_H
#define PARTRACE_HOOKS_PROCESS_MODULE_CHECKS_H

#include <link.h>
#include <stdint.h>

// Recording.
void module_warn_if_unsupported(const struct dl_phdr_info *info);

// Replay.
void module_warn_if_unchecked(const struct dl_phdr_info *info);
void module_check_build(const struct dl_phdr_info *info, uintptr_t start);

#endif
