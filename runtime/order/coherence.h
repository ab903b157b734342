// Recording's answer to a failed check: take the lines from their owners, as a cache would, and log whom the
// access therefore follows. A line has one writer or any number of readers.
#ifndef PARTRACE_ORDER_COHERENCE_H
#define PARTRACE_ORDER_COHERENCE_H

#include "runtime/order/journal.h"

// Returns holding every range, with the tick to go on from. That is `tick` itself if nothing was logged.
// Keeps errno and the vector registers.
uint64_t coherence_acquire(struct thread *self, uint64_t tick, const struct partrace_site *site,
                           const struct partrace_range *ranges, size_t count);

// For a parked thread that needs all memory to hold still. Its next step follows all that the others have
// done. Their next accesses wait until it resumes, and then follow it.
void coherence_stop_all(struct thread *self);
void coherence_resume_all(struct thread *self);

// The position of the latest such stop times LOG_MAX_LANES, plus its lane.
extern RUNTIME_DATA _Atomic uint64_t coherence_last_stop;

static inline void coherence_follow_stop(struct thread *self) {
  uint64_t stop = coherence_last_stop;
  journal_follow(self, stop % LOG_MAX_LANES, stop / LOG_MAX_LANES);
}

#endif
