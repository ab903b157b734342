// Recording's answer to a failed check: take the lines from their owners, as a cache would, and log whom the
// access therefore follows. A line has one writer or any number of readers.
#ifndef PARTRACE_ORDER_COHERENCE_H
#define PARTRACE_ORDER_COHERENCE_H

#include "runtime/order/thread.h"

// False without memory.
bool coherence_init(void);

// Returns holding every range, with the tick to go on from. That is `tick` itself if nothing was logged.
uint64_t coherence_acquire(struct thread *self, uint64_t tick, const struct partrace_site *site,
                           const struct partrace_range *ranges, size_t count);

#endif
