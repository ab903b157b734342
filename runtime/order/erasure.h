// While a process has one thread its checks cannot fail, so the hot ones are overwritten with no-ops. The
// code is otherwise the same: no tick, address or rounding changes, and a replay need not do likewise.
//
// Checks are found by running for a moment on a map that denies everything. Each that misses then is erased.
#ifndef PARTRACE_ORDER_ERASURE_H
#define PARTRACE_ORDER_ERASURE_H

#include "runtime/order/slow_paths.h"
#include "runtime/order/thread.h"

extern RUNTIME_DATA bool erasure_is_sampling;
// Something may have to be undone.
extern RUNTIME_DATA bool erasure_has_begun;

// Whether the only thread's poll at this tick should call erasure_poll. If not, lowers the limit to when it
// should. Uses no vector registers.
static inline bool erasure_is_due(uint64_t tick) {
  extern RUNTIME_DATA uint64_t erasure_next_tick;
  if (tick < erasure_next_tick && erasure_next_tick < __partrace_tls.limit)
    __partrace_tls.limit = erasure_next_tick;
  return tick >= erasure_next_tick;
}

// Starts or stops sampling, and lowers the limit.
void erasure_poll(uint64_t tick);
// A MISS while sampling.
void erasure_miss(const struct slow_arguments *arguments);

// Puts every check back, before a second thread starts or the first needs its map.
// It takes no context, but has the type that vectors_keep_during needs.
void erasure_undo(void *unused);
// An unrecorded thread is about to run compiled code, which must not change under it.
void erasure_forbid(void);

#endif
