#include "runtime/order/timing.h"

#include "runtime/order/journal.h"
#include "runtime/order/slow_paths.h"
#include "runtime/os/clock.h"
#include "runtime/process/options.h"
#include "runtime/replay/follow.h"

#include <errno.h>

static void count_call(const struct partrace_site *function, uint64_t now, uint64_t duration) {
  volatile struct partrace_timing *timing = timing_of(function);
  if (!timing_count_call(timing, now, duration))
    return;
  uint64_t mean_time = timing->window_time / WINDOW_CALLS;
  if (mean_time < SHORT_CALL && !__atomic_exchange_n(&timing->untimed, true, __ATOMIC_RELAXED))
    writer_append_process(EVENT_untimed, &(struct event_untimed){.function = timing->site_number,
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

// At the first call. Returns whether the `functions` option lets the function be timed.
static bool introduce(const struct partrace_site *function) {
  volatile struct partrace_timing *timing = timing_of(function);
  const char *name = site_reference(&function->function);
  enum option_choice choice = options_choose(options.functions, name ? name : "");
  if (choice == OPTION_EXCLUDES) {
    timing->untimed = true;
    return false;
  }
  timing->is_chosen = choice == OPTION_INCLUDES;
  timing->site_number = definitions_site_number(function);
  return true;
}

static void enter(struct thread *self, const struct partrace_site *function, uint64_t frame) {
  // Frames that a jump from foreign code abandoned.
  if (frame >= __partrace_tls.timed_frame)
    timing_leave_frames(self, frame);
  journal_open(self);
  if (timing_of(function)->site_number || introduce(function)) {
    uint64_t now = clock_now();
    if (self->timed_depth < TIMED_DEPTH) {
      journal_append(self, EVENT_enter, now,
                     &(struct event_enter){.function = timing_of(function)->site_number});
      timing_push(self, (struct timed_call){frame, now, function});
    } else {
      count_call(function, now, 0);
    }
  }
  journal_close(self);
}

void slow_enter(struct slow_arguments *arguments, const struct partrace_site *site) {
  int saved_errno = errno;
  if (mode_get() == MODE_REPLAY)
    follow_function_entry(thread_self, site, arguments->operand);
  else
    enter(thread_self, site, arguments->operand);
  errno = saved_errno;
}

void slow_leave(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  int saved_errno = errno;
  timing_leave_frames(thread_self, arguments->operand);
  errno = saved_errno;
}
