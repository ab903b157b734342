// Replay: the modules that the recording loaded. Callers hold no lock of the runtime's but the module list's.
#ifndef PARTRACE_HOOKS_PROCESS_RECORDED_MODULES_H
#define PARTRACE_HOOKS_PROCESS_RECORDED_MODULES_H

#include "runtime/log/events.h"

#include <stdbool.h>

struct recorded_module {
  struct recorded_module *earlier;
  uint64_t request; // the call of dlopen that gave it, or 0
  uintptr_t start;
  uintptr_t end;
  uint64_t build_hash;
  char *path;
  char *copy; // empty unless it is instrumented
};

// Null if that call of dlopen failed.
const struct recorded_module *recorded_modules_find(uint64_t request);
bool recorded_modules_have(struct bytes build_id);

#endif
