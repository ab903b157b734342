// Logs a loaded module, and keeps a copy of an instrumented one in the trace.
#ifndef PARTRACE_HOOKS_PROCESS_MODULE_LOG_H
#define PARTRACE_HOOKS_PROCESS_MODULE_LOG_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

void module_log(const struct dl_phdr_info *info, uintptr_t start, uintptr_t end, bool is_instrumented);

#endif
