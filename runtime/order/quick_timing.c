// The usual entry and exit of a timed function; this file is compiled to use no vector registers.
#include "runtime/debug/steering.h"
#include "runtime/order/journal.h"
#include "runtime/order/slow_paths.h"
#include "runtime/order/timing.h"
#include "runtime/os/clock.h"
#include "runtime/probes/choice.h"
#include "runtime/probes/refiner.h"

static bool try_enter(struct thread *self, const struct partrace_site *function, uint64_t frame) {
  struct event_enter event = {.function = timing_of(function)->site_number};
  uint64_t now = 0;
  if (!event.function || frame >= __partrace_tls.timed_frame || self->timed_depth == TIMED_DEPTH ||
      timing_changes_noted != atomic_load_explicit(&choice_changes, memory_order_relaxed) ||
      !clock_extrapolate(&now) || !journal_try_append(self, EVENT_enter, now, &event))
    return false;
  timing_push(self, (struct timed_call){frame, now, function});
  return true;
}

static bool try_leave(struct thread *self, uint64_t frame) {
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

bool quick_enter(struct slow_arguments *arguments, const struct partrace_site *site) {
  struct thread *self = thread_self;
  if (mode_get() == MODE_RECORD)
    return !self || self->is_parked || try_enter(self, site, arguments->operand);
  if (mode_get() == MODE_REPLAY && refiner_request)
    return !self || self->is_parked;
  if (mode_get() == MODE_REPLAY && steering_counts_calls())
    return false;
  timing_of(site)->untimed = true;
  return true;
}

bool quick_leave(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  struct thread *self = thread_self;
  if (self && mode_get() == MODE_RECORD)
    return self->is_parked || try_leave(self, arguments->operand);
  if (self && mode_get() == MODE_REPLAY && refiner_request)
    return self->is_parked;
  __partrace_tls.timed_frame = UINT64_MAX;
  __partrace_tls.limit = 0; // a replay may have to stop at this return
  return true;
}
