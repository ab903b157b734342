#include "runtime/signals/delivery.h"

#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/cleanup.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"
#include "runtime/signals/actions.h"
#include "runtime/signals/deferred.h"
#include "runtime/signals/fatal.h"
#include "runtime/signals/rewind.h"
#include "runtime/signals/signals.h"
#include "runtime/signals/stack.h"

#include <string.h>
#include <ucontext.h>

// Does what the kernel would.
static void call_handler(const struct delivery *delivery, const struct action *action, uintptr_t stack) {
  int number = delivery->info->si_signo;
  const struct sigaction *requested = &action->requested;
  if (requested->sa_flags & SA_RESETHAND)
    actions_reset(number);
  ucontext_t here;
  if (!delivery->context) {
    getcontext(&here);
    here.uc_sigmask.__val[0] = delivery->mask;
  }
  unsigned long itself = requested->sa_flags & SA_NODEFER ? 0 : actions_bit(number);
  actions_change_mask(SIG_SETMASK, (delivery->mask | requested->sa_mask.__val[0] | itself) &
                                       ~actions_bit(REMINDER_SIGNAL));
  stack_call_handler(requested, delivery->info, delivery->context ? delivery->context : &here, stack);
  actions_change_mask(SIG_BLOCK, ~0UL);
}

static void restore_thread(void *self) { thread_self = self; }

void delivery_call_unrecorded(const struct delivery *delivery, const struct action *action) {
  struct _pthread_cleanup_buffer cleanup;
  struct thread *self = thread_self;
  _pthread_cleanup_push(&cleanup, restore_thread, self);
  // A parked thread's wrappers pass through anyway, and its compiled code needs the thread.
  if (self && !self->is_parked && mode_get() != MODE_OFF)
    thread_self = NULL;
  call_handler(delivery, action, stack_choose(&action->requested));
  _pthread_cleanup_pop(&cleanup, thread_self != self && mode_get() != MODE_OFF);
}

void delivery_unpark(struct thread *self) {
  if (mode_get() == MODE_REPLAY)
    follow_unpark(self);
  else
    position_unpark(self);
}

// The thread is parked, and the signal's event is logged or consumed. It is parked again afterwards.
static void call_as_step(struct thread *self, uint64_t tick, const struct delivery *delivery,
                         const struct action *action, uintptr_t stack) {
  const struct partrace_site *call_site = __partrace_tls.call_site;
  enum open_call open_call = self->open_call;
  self->open_call = CALL_IS_NONE;
  position_park(self, tick);
  delivery_unpark(self);
  if (has_handler(action))
    call_handler(delivery, action, stack);
  if (thread_self)
    position_park(self, __partrace_tls.mark);
  self->open_call = open_call;
  __partrace_tls.call_site = call_site;
}

void delivery_log_and_call(struct thread *self, uint64_t tick, enum signal_delivery when,
                           const struct delivery *delivery, const struct action *action) {
  // The rest of a siginfo_t is padding.
  enum { INFO_SIZE = 48 };
  uintptr_t stack = stack_choose(&action->requested);
  journal_open(self);
  journal_append(self, EVENT_signal, os_now(),
                 &(struct event_signal){.tick = tick,
                                        .signal = (uint64_t)delivery->info->si_signo,
                                        .delivery = when,
                                        .info = {(const char *)delivery->info, INFO_SIZE},
                                        .stack = stack});
  journal_close(self);
  call_as_step(self, tick, delivery, action, stack);
}

void delivery_make(struct thread *self, bool is_recordable, const struct delivery *delivery) {
  struct action action = actions_get(delivery->info->si_signo);
  if (has_handler(&action) && is_recordable && mode_get() == MODE_RECORD) {
    delivery_log_and_call(self, position_of(self) + 1, self->open_call ? DELIVERY_IN_CALL : DELIVERY_AT_TICK,
                          delivery, &action);
  } else if (has_handler(&action)) {
    unsupported_note("a signal handler that interrupts output, a library's call or a library's thread");
    delivery_call_unrecorded(delivery, &action);
  } else if (action.requested.sa_handler == SIG_DFL &&
             actions_ends_process_by_default(delivery->info->si_signo)) {
    fatal_end_process(delivery->info, NULL);
    actions_change_mask(SIG_UNBLOCK, actions_bit(delivery->info->si_signo));
  }
}

void delivery_make_deferred(struct thread *self, bool is_recordable, ucontext_t *context) {
  siginfo_t info;
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  struct delivery delivery = {&info, context, context ? context->uc_sigmask.__val[0] : mask};
  rewind_catch_up(self);
  while (deferred_take(self, delivery.mask, &info))
    delivery_make(self, is_recordable && thread_self, &delivery);
  actions_change_mask(SIG_SETMASK, mask);
}

void signals_deliver_parked(struct thread *self) { delivery_make_deferred(self, true, NULL); }

void signals_deliver_unrecorded(struct thread *self) {
  if (self->has_deferred_signals)
    delivery_make_deferred(self, false, NULL);
}

uint64_t signals_deliver_at_tick(struct thread *self, uint64_t tick) {
  position_park(self, tick - 1);
  signals_deliver_parked(self);
  return thread_self ? position_unpark_running(self) : tick;
}

void delivery_replay(struct thread *self, const struct event *event, ucontext_t *context) {
  siginfo_t info = {0};
  memcpy(&info, event->as.signal.info.data,
         event->as.signal.info.size < sizeof info ? event->as.signal.info.size : sizeof info);
  uint64_t tick = event->as.signal.tick;
  uintptr_t stack = event->as.signal.stack;
  script_consume(self);
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  struct action action = actions_get(info.si_signo);
  call_as_step(self, tick, &(struct delivery){&info, context, context ? context->uc_sigmask.__val[0] : mask},
               &action, stack);
  actions_change_mask(SIG_SETMASK, mask);
}

const struct event *delivery_next_replayed(struct thread *self, enum signal_delivery when) {
  const struct event *event = script_peek(self);
  return event && event->kind == EVENT_signal && event->as.signal.delivery == when ? event : NULL;
}

static void replay_signals(struct thread *self, enum signal_delivery when) {
  rewind_catch_up(self);
  for (const struct event *event = NULL;
       (event = delivery_next_replayed(self, when)) && event->as.signal.tick == position_of(self) + 1;)
    delivery_replay(self, event, NULL);
}

void signals_replay_due(struct thread *self) { replay_signals(self, DELIVERY_AT_TICK); }
void signals_replay_in_call(struct thread *self) { replay_signals(self, DELIVERY_IN_CALL); }
