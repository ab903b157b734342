#include "runtime/order/timing.h"

#include "runtime/order/journal.h"
#include "runtime/order/slow_paths.h"
#include "runtime/os/clock.h"
#include "runtime/probes/choice.h"
#include "runtime/probes/refiner.h"
#include "runtime/replay/follow.h"

#include <errno.h>

RUNTIME_TLS uint32_t timing_changes_noted;

static void count_call(const struct partrace_site *function, uint64_t now, uint64_t duration) {
  volatile struct partrace_timing *timing = timing_of(function);
  if (!timing_count_call(timing, now, duration))
    return;
  uint64_t mean_time = timing->window_time / WINDOW_CALLS;
  // A call that outlasts a change of the choice finds the function undecided.
  if (mean_time >= SHORT_CALL || !timing->site_number)
    return;
  timing->untimed = true;
  if (!__atomic_exchange_n(&timing->is_short, true, __ATOMIC_RELAXED))
    writer_append_process(EVENT_untimed,
                          &(struct event_untimed){.function = definitions_site_number(function),
                                                  .calls = WINDOW_CALLS,
                                                  .mean_time = mean_time});
}

void timing_leave_frames(struct thread *self, uint64_t frame) {
  uint64_t now = clock_now();
  journal_open(self);
  for (; self->timed_depth && self->timed_calls[self->timed_depth - 1].frame <= frame; timing_pop(self)) {
    const struct timed_call *call = &self->timed_calls[self->timed_depth - 1];
    journal_append(self, EVENT_leave, now, &(struct event_leave){0});
    count_call(call->function, now, now - call->start);
  }
  journal_close(self);
}

// Calls that come later are timed as the present choice says, so they can be counted from here.
static void note_changed_choice(struct thread *self) {
  uint32_t changes = choice_changes;
  if (timing_changes_noted != changes)
    journal_append(self, EVENT_retimed, clock_now(),
                   &(struct event_retimed){.position = __partrace_tls.mark});
  timing_changes_noted = changes;
}

static void enter(struct thread *self, const struct partrace_site *function, uint64_t frame) {
  // Frames that a jump from foreign code abandoned.
  if (frame >= __partrace_tls.timed_frame)
    timing_leave_frames(self, frame);
  journal_open(self);
  uint64_t number = timing_of(function)->site_number;
  if (!number)
    number = choice_introduce(function);
  if (number) {
    note_changed_choice(self);
    uint64_t now = clock_now();
    if (self->timed_depth < TIMED_DEPTH) {
      journal_append(self, EVENT_enter, now, &(struct event_enter){.function = number});
      timing_push(self, (struct timed_call){frame, now, function});
    } else {
      count_call(function, now, 0);
    }
  }
  journal_close(self);
}

void slow_enter(struct slow_arguments *arguments, const struct partrace_site *site) {
  int saved_errno = errno;
  if (refiner_request)
    refiner_enter(site, arguments->operand);
  else if (mode_get() == MODE_REPLAY)
    follow_function_entry(thread_self, site, arguments->operand);
  else
    enter(thread_self, site, arguments->operand);
  errno = saved_errno;
}

void slow_leave(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  int saved_errno = errno;
  if (refiner_request)
    refiner_leave(arguments->operand);
  else
    timing_leave_frames(thread_self, arguments->operand);
  errno = saved_errno;
}
