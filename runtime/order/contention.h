// Back-off for hot false sharing. Threads that take one line from each other every microsecond, for different
// addresses, do little else. So each lets the other keep the line for a while. Threads that want the same
// address may be waiting for each other, or racing, and are never delayed.
#ifndef PARTRACE_ORDER_CONTENTION_H
#define PARTRACE_ORDER_CONTENTION_H

#include "runtime/order/transfer.h"
#include "runtime/os/segment.h"

// The miss is about to ask another thread for its line.
void contention_note(const struct miss *miss);

// Uses general registers alone.
static inline bool contention_is_repeated(const struct miss *miss) {
  return segment_line((uintptr_t)miss->first_missing->address) == miss->self->contested_line;
}

// For a repeated miss that holds no lock yet. It may wait, and park; it takes the miss from
// vectors_keep_during.
void contention_give_way(void *context);

#endif
