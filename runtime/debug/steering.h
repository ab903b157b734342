// The runtime's side of the steering file of log/session.h: where threads must stop, and where they stand.
// In a replay that nobody steers, all of this does nothing.
#ifndef PARTRACE_DEBUG_STEERING_H
#define PARTRACE_DEBUG_STEERING_H

#include "runtime/log/session.h"
#include "runtime/order/position.h"

// Null if nobody steers.
extern RUNTIME_DATA struct session_steering *steering;

void steering_open(const char *session_folder, uint32_t rank);
// For the child of a fork, which is not steered.
void steering_close(void);

// The thread begins; it has replayed one more event.
void steering_report_start(const struct thread *self);
void steering_report_event(const struct thread *self);

static inline void steering_report_state(const struct thread *self, enum lane_state state) {
  if (steering && self)
    atomic_store_explicit(&steering->report.lanes[self->lane].state, state, memory_order_release);
}

void steering_report_wait(const struct thread *self, struct edge edge);

// The position at which the thread must stop unless another needs more; NO_POSITION if there is none.
uint64_t steering_goal(const struct thread *self);
// Whether a thread that is short of its goal waits for this one, maybe through others.
bool steering_is_awaited(const struct thread *self);
// How far the recording shows that the thread got beyond its last event; 0 in a replay that nobody steers.
uint64_t steering_last_position(const struct thread *self);

// A goal can be the entry or the return of a function, which has no tick and is found by counting calls.
// Compiled code reports entries while the first holds. The second returns whether the goal is reached now.
static inline bool steering_counts_calls(void) { return steering && steering->orders.call.function; }
bool steering_count_call(const struct thread *self, const struct partrace_site *function, uint64_t frame);

// These stop the calling thread in the debugger, if there is one: always, or if the orders ask it to.
void steering_trap(void);
void steering_trap_if_asked(const struct thread *self);

#endif
