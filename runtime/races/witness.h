// The last replay, which keeps no shadow. It waits for the accesses that the report names, and describes
// them and their memory. In the first replay, all of this does nothing.
#ifndef PARTRACE_RACES_WITNESS_H
#define PARTRACE_RACES_WITNESS_H

#include "runtime/races/checker.h"

bool witness_wants_epoch(const struct checker *self);
// Takes a `struct run` of a wanted epoch.
void witness_run(void *run);
void witness_allocation(const void *block, size_t size);
void witness_creation(const struct checker *self, struct race_moment *creation);
// The thread may be about to share its stack.
void witness_stack(const struct checker *self);

static inline bool witness_is_runtime(uintptr_t address) {
  extern RUNTIME_DATA const char __start_partrace_text[];
  extern RUNTIME_DATA const char __stop_partrace_text[];
  return address >= (uintptr_t)__start_partrace_text && address < (uintptr_t)__stop_partrace_text;
}

#endif
