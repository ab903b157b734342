#include "runtime/hooks/threads/life.h"

#include "runtime/order/journal.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/order/timing.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/cleanup.h"
#include "runtime/os/patience.h"
#include "runtime/races/races.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

#include <limits.h>
#include <sys/single_threaded.h>

static pthread_key_t ending_key;
static _Atomic int live_threads = 1;
static RUNTIME_TLS bool has_called_exit;

void life_count_threads(int change) { live_threads += change; }

static const struct event *expect(struct thread *self, enum event_kind kind, const char *name) {
  const struct event *event = script_peek(self);
  if (!event)
    follow_halt(self);
  if (event->kind != kind || script_tick_of(event) != position_of(self))
    divergence_report(self, (struct divergence){.actual = name,
                                                .site = __partrace_tls.call_site,
                                                .tick = position_of(self),
                                                .cause = "the program took another path"});
  script_consume(self);
  return event;
}

static void unpark(struct thread *self) {
  if (mode_get() == MODE_REPLAY)
    follow_unpark(self);
  else
    position_unpark(self);
}

bool life_is_over(pthread_t handle, const struct thread *lane) {
  return !lane && handle > OS_STACKS_BASE && handle < OS_RUNTIME_BASE;
}

void life_note_exit(void) { has_called_exit = true; }

// Runs when the thread's whole stack has been unwound.
static void check_unwinding(void *unused) {
  (void)unused;
  if (thread_self && !thread_self->has_abandoned_call && !has_called_exit)
    unsupported_note("cancellation inside a call that is not recorded");
}

void life_begin(struct thread *self) {
  // Lies above the stack, except in the first thread of a process.
  static RUNTIME_TLS struct _pthread_cleanup_buffer outermost;
  if (self->creator >= 0)
    _pthread_cleanup_push(&outermost, check_unwinding, NULL);
  self->has_abandoned_call = false;
  thread_attach(self);
  signals_prepare_thread(self);
  pthread_setspecific(ending_key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS);
  if (mode_get() == MODE_REPLAY) {
    script_open(self);
    RACES(on_thread_start(self));
    expect(self, EVENT_thread_start, "the start of the thread");
  } else {
    journal_open(self);
    writer_start_thread(&self->writer, self->lane, self->id);
    struct event_thread_start event = {.tick = position_of(self),
                                       .lane = self->lane,
                                       .creator = self->creator,
                                       .birth_order = self->birth_order,
                                       .tid = (uint64_t)self->tid};
    journal_append(self, EVENT_thread_start, os_now(), &event);
    journal_close(self);
  }
  position_advance(self);
  unpark(self);
}

// Returns whether this is the process's last thread, which happens only after the main one has exited.
static bool log_end(struct thread *self) {
  if (mode_get() == MODE_REPLAY) {
    follow_catch_up(self);
    return expect(self, EVENT_thread_end, "the end of the thread")->as.thread_end.is_last;
  }
  bool is_last = --live_threads == 0;
  timing_leave_frames(self, UINT64_MAX);
  journal_open(self);
  journal_append(self, EVENT_thread_end, os_now(),
                 &(struct event_thread_end){.tick = position_of(self), .is_last = is_last});
  if (!is_last)
    writer_flush(&self->writer);
  journal_close(self);
  return is_last;
}

// The C library runs the exit handlers on whichever thread leaves last, so let that be this one.
static void outlive_others(const struct thread *self) {
  for (uint32_t index = 0; index < lanes_count(); index++) {
    const struct thread *lane = lanes_at(index);
    for (struct patience patience = {0}; lane != self && lane->is_occupied && !lanes_thread_is_gone(lane);)
      patience_wait(&patience);
  }
}

// Asks to be called again until the last round, so that the program's own key destructors are recorded.
static void end_thread(void *rounds_left) {
  struct thread *self = thread_self;
  if (!self || mode_get() == MODE_OFF) {
    thread_detach();
    return;
  }
  if ((uintptr_t)rounds_left > 1) {
    pthread_setspecific(ending_key, (char *)rounds_left - 1);
    return;
  }
  if (!self->is_parked)
    position_park(self, __partrace_tls.mark);
  if (self->has_deferred_signals)
    signals_deliver_parked(self);
  bool is_last = log_end(self);
  RACES(on_thread_end(is_last));
  position_advance(self);
  if (is_last) {
    outlive_others(self);
    unpark(self);
    return;
  }
  if (mode_get() == MODE_REPLAY)
    script_close(self);
  signals_release_thread(self);
  thread_detach();
  self->has_ended = true;
}

void life_begin_alone(struct thread *self) {
  live_threads = 1;
  self->creator = -1;
  life_begin(self);
}

void life_start_main_thread(void) {
  struct thread *self = lanes_claim_any(0);
  if (!self || pthread_key_create(&ending_key, end_thread)) {
    writer_stop("no address space for a permission map; raise `ulimit -v`");
    return;
  }
  // Inline code of the C++ library branches on this, and threads that libraries start would change it.
  __libc_single_threaded = false;
  self->creator = -1;
  self->handle = pthread_self();
  life_begin(self);
}
