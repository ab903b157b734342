// The usual entry and exit of a timed function; this file is compiled to use no vector registers.
#include "runtime/order/journal.h"
#include "runtime/order/timing.h"
#include "runtime/os/clock.h"

bool timing_try_enter(struct thread *self, const struct partrace_site *function, uint64_t frame) {
  struct event_enter event = {.function = timing_of(function)->site_number};
  uint64_t now = 0;
  if (!event.function || frame >= __partrace_tls.timed_frame || self->timed_depth == TIMED_DEPTH ||
      !clock_extrapolate(&now) || !journal_try_append(self, EVENT_enter, now, &event))
    return false;
  timing_push(self, (struct timed_call){frame, now, function});
  return true;
}

bool timing_try_leave(struct thread *self, uint64_t frame) {
  if (!self->timed_depth || frame != __partrace_tls.timed_frame)
    return false;
  const struct timed_call *call = &self->timed_calls[self->timed_depth - 1];
  volatile struct partrace_timing *timing = timing_of(call->function);
  uint64_t now = 0;
  if (timing->window_calls == WINDOW_CALLS - 1 || !clock_extrapolate(&now) ||
      !journal_try_append(self, EVENT_leave, now, &(struct event_leave){0}))
    return false;
  timing_count_call(timing, now, now - call->start);
  timing_pop(self);
  return true;
}
