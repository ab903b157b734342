// Keeps a replayed thread on its script. It needs no permissions: it runs on the open map, and only during
// the tick of its next transfer on one that denies everything, so that the right access stops and waits.
#ifndef PARTRACE_REPLAY_FOLLOW_H
#define PARTRACE_REPLAY_FOLLOW_H

#include "runtime/order/thread.h"

enum { FOLLOW_HALTED_SLEEP = 5 * MILLISECOND };

void follow_init(void);
void follow_set_idle_work(void (*work)(void));
// Whoever waits for long in a replay calls this now and then.
void follow_idle(void);

// The slow paths of a running thread. They return the tick to go on from.
uint64_t follow_poll(struct thread *self, uint64_t tick);
uint64_t follow_transfer(struct thread *self, uint64_t tick);
uint64_t follow_miss(struct thread *self, uint64_t tick, const struct partrace_site *site,
                     const struct partrace_range *ranges, size_t count);
// Only while steering_counts_calls. `self` may be null.
void follow_function_entry(struct thread *self, const struct partrace_site *function, uint64_t frame);

// The rest is for a parked thread.
void follow_edges(struct edges edges);
// Runs the signal handlers that are due. Past the script's end, waits until another thread needs more.
void follow_catch_up(struct thread *self);
void follow_unpark(struct thread *self);
_Noreturn void follow_halt(struct thread *self);

// Waits until every other thread, and every other rank, has come as far as it did in the recording.
void follow_to_process_end(struct thread *self);

#endif
