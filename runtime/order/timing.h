// Function timing. Its events do not move a thread's position, and replay skips them.
#ifndef PARTRACE_ORDER_TIMING_H
#define PARTRACE_ORDER_TIMING_H

#include "runtime/log/definitions.h"
#include "runtime/order/thread.h"

// A function stops being timed when this many calls come within the window and are short on average.
enum { WINDOW_CALLS = 1000, WINDOW_TIME = SECOND, SHORT_CALL = 10 * MICROSECOND };

// The value of `choice_changes` that the thread has logged.
extern RUNTIME_DATA RUNTIME_TLS uint32_t timing_changes_noted;

// Leaves every timed function whose frame is at or below this one.
void timing_leave_frames(struct thread *self, uint64_t frame);

static inline volatile struct partrace_timing *timing_of(const struct partrace_site *function) {
  return (struct partrace_timing *)site_reference(&function->timing);
}

static inline void timing_push(struct thread *self, struct timed_call call) {
  self->timed_calls[self->timed_depth++] = call;
  __partrace_tls.timed_frame = call.frame;
}

static inline void timing_pop(struct thread *self) {
  __partrace_tls.timed_frame =
      --self->timed_depth ? self->timed_calls[self->timed_depth - 1].frame : UINT64_MAX;
}

// Returns whether the call fills its window. Threads share the counts without a lock: a lost update only
// delays the decision.
static inline bool timing_count_call(volatile struct partrace_timing *timing, uint64_t now,
                                     uint64_t duration) {
  if (timing->is_chosen)
    return false;
  uint32_t calls = timing->window_calls;
  uint64_t total = timing->window_time;
  if (calls >= WINDOW_CALLS || now > timing->window_start + WINDOW_TIME) {
    timing->window_start = now;
    calls = 0;
    total = 0;
  }
  timing->window_calls = ++calls;
  timing->window_time = total + duration;
  return calls == WINDOW_CALLS;
}

#endif
