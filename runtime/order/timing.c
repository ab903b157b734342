#include "runtime/order/timing.h"

#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/order/slow_paths.h"
#include "runtime/replay/follow.h"

#include <errno.h>

// A function stops being timed when this many calls come within the window and are short on average.
enum { WINDOW_CALLS = 1000, WINDOW_TIME = SECOND, SHORT_CALL = 10 * MICROSECOND };

// Threads share the counts without a lock: a lost update only delays the decision.
static void count_call(const struct partrace_site *function, uint64_t now, uint64_t duration) {
  volatile struct partrace_timing *timing = (struct partrace_timing *)site_reference(&function->timing);
  uint32_t calls = timing->window_calls;
  uint64_t total = timing->window_time;
  if (calls >= WINDOW_CALLS || now > timing->window_start + WINDOW_TIME) {
    timing->window_start = now;
    calls = 0;
    total = 0;
  }
  timing->window_calls = ++calls;
  timing->window_time = total += duration;
  if (calls == WINDOW_CALLS && total / calls < SHORT_CALL &&
      !__atomic_exchange_n(&timing->untimed, true, __ATOMIC_RELAXED))
    writer_append_process(EVENT_untimed,
                          &(struct event_untimed){.function = definitions_site_number(function),
                                                  .calls = calls,
                                                  .mean_time = total / calls});
}

void timing_leave_frames(struct thread *self, uint64_t frame) {
  uint64_t now = os_now();
  journal_open(self);
  while (self->timed_depth && self->timed_calls[self->timed_depth - 1].frame <= frame) {
    const struct timed_call *call = &self->timed_calls[--self->timed_depth];
    journal_append(self, EVENT_leave, now, &(struct event_leave){0});
    count_call(call->function, now, now - call->start);
  }
  journal_close(self);
  __partrace_tls.timed_frame =
      self->timed_depth ? self->timed_calls[self->timed_depth - 1].frame : UINT64_MAX;
}

void slow_enter(struct slow_arguments *arguments, const struct partrace_site *site) {
  struct thread *self = thread_self;
  int saved_errno = errno;
  if (mode_get() == MODE_REPLAY) {
    follow_function_entry(self, site, arguments->operand);
    errno = saved_errno;
    return;
  }
  // Frames that a jump from foreign code abandoned.
  if (arguments->operand >= __partrace_tls.timed_frame)
    timing_leave_frames(self, arguments->operand);
  journal_open(self);
  if (self->timed_depth < TIMED_DEPTH) {
    struct event_enter event = {.function = definitions_site_number(site)};
    uint64_t now = os_now();
    journal_append(self, EVENT_enter, now, &event);
    self->timed_calls[self->timed_depth++] = (struct timed_call){arguments->operand, now, site};
    __partrace_tls.timed_frame = arguments->operand;
  } else {
    count_call(site, os_now(), 0);
  }
  journal_close(self);
  errno = saved_errno;
}

void slow_leave(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  int saved_errno = errno;
  timing_leave_frames(thread_self, arguments->operand);
  errno = saved_errno;
}
