// Decides when a handler runs, and runs it as a step of its thread.
#include "runtime/signals/signals.h"

#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/cleanup.h"
#include "runtime/process/modules.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"
#include "runtime/signals/actions.h"
#include "runtime/signals/deferred.h"
#include "runtime/signals/fatal.h"
#include "runtime/signals/rewind.h"
#include "runtime/signals/stack.h"

#include <errno.h>
#include <string.h>
#include <ucontext.h>

// A signal on its way to the program. Signals are blocked except while its handler runs.
struct delivery {
  siginfo_t *info;
  ucontext_t *context; // null if the kernel's is gone
  unsigned long mask;  // the interrupted code's
};

static bool has_handler(const struct action *action) {
  return action->requested.sa_handler != SIG_DFL && action->requested.sa_handler != SIG_IGN;
}

// Does what the kernel would.
static void call_handler(const struct delivery *delivery, const struct action *action) {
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
  stack_call_handler(requested, delivery->info, delivery->context ? delivery->context : &here);
  actions_change_mask(SIG_BLOCK, ~0UL);
}

static void restore_thread(void *self) { thread_self = self; }

static void call_unrecorded(const struct delivery *delivery, const struct action *action) {
  struct _pthread_cleanup_buffer cleanup;
  struct thread *self = thread_self;
  _pthread_cleanup_push(&cleanup, restore_thread, self);
  // A parked thread's wrappers pass through anyway, and its compiled code needs the thread.
  if (self && !self->is_parked && mode_get() != MODE_OFF)
    thread_self = NULL;
  call_handler(delivery, action);
  _pthread_cleanup_pop(&cleanup, thread_self != self && mode_get() != MODE_OFF);
}

static void unpark(struct thread *self) {
  if (mode_get() == MODE_REPLAY)
    follow_unpark(self);
  else
    position_unpark(self);
}

// The thread is parked, and the signal's event is logged or consumed. It is parked again afterwards.
static void call_as_step(struct thread *self, uint64_t tick, const struct delivery *delivery,
                         const struct action *action) {
  const struct partrace_site *call_site = __partrace_tls.call_site;
  enum open_call open_call = self->open_call;
  self->open_call = CALL_IS_NONE;
  position_park(self, tick);
  unpark(self);
  if (has_handler(action))
    call_handler(delivery, action);
  if (thread_self)
    position_park(self, __partrace_tls.mark);
  self->open_call = open_call;
  __partrace_tls.call_site = call_site;
}

static void log_and_call(struct thread *self, uint64_t tick, enum signal_delivery when,
                         const struct delivery *delivery, const struct action *action) {
  // The rest of a siginfo_t is padding.
  enum { INFO_SIZE = 48 };
  journal_open(self);
  journal_append(self, EVENT_signal, os_now(),
                 &(struct event_signal){.tick = tick,
                                        .signal = (uint64_t)delivery->info->si_signo,
                                        .delivery = when,
                                        .info = {(const char *)delivery->info, INFO_SIZE}});
  journal_close(self);
  call_as_step(self, tick, delivery, action);
}

// `self` is null, or parked at a point that replay can find if `is_recordable`.
static void deliver(struct thread *self, bool is_recordable, const struct delivery *delivery) {
  struct action action = actions_get(delivery->info->si_signo);
  if (has_handler(&action) && is_recordable && mode_get() == MODE_RECORD) {
    log_and_call(self, position_of(self) + 1, self->open_call ? DELIVERY_IN_CALL : DELIVERY_AT_TICK, delivery,
                 &action);
  } else if (has_handler(&action)) {
    unsupported_note("a signal handler that interrupts output, a library's call or a library's thread");
    call_unrecorded(delivery, &action);
  } else if (action.requested.sa_handler == SIG_DFL &&
             actions_ends_process_by_default(delivery->info->si_signo)) {
    fatal_end_process(delivery->info, NULL);
    actions_change_mask(SIG_UNBLOCK, actions_bit(delivery->info->si_signo));
  }
}

static void deliver_deferred(struct thread *self, bool is_recordable, ucontext_t *context) {
  siginfo_t info;
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  struct delivery delivery = {&info, context, context ? context->uc_sigmask.__val[0] : mask};
  rewind_catch_up(self);
  while (deferred_take(self, delivery.mask, &info))
    deliver(self, is_recordable && thread_self, &delivery);
  actions_change_mask(SIG_SETMASK, mask);
}

void signals_deliver_parked(struct thread *self) { deliver_deferred(self, true, NULL); }

void signals_deliver_unrecorded(struct thread *self) {
  if (self->has_deferred_signals)
    deliver_deferred(self, false, NULL);
}

uint64_t signals_deliver_at_tick(struct thread *self, uint64_t tick) {
  position_park(self, tick - 1);
  signals_deliver_parked(self);
  return thread_self ? position_unpark_running(self) : tick;
}

static void replay_signal(struct thread *self, const struct event *event, ucontext_t *context) {
  siginfo_t info = {0};
  memcpy(&info, event->as.signal.info.data,
         event->as.signal.info.size < sizeof info ? event->as.signal.info.size : sizeof info);
  uint64_t tick = event->as.signal.tick;
  script_consume(self);
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  struct action action = actions_get(info.si_signo);
  call_as_step(self, tick, &(struct delivery){&info, context, context ? context->uc_sigmask.__val[0] : mask},
               &action);
  actions_change_mask(SIG_SETMASK, mask);
}

static const struct event *next_signal(struct thread *self, enum signal_delivery when) {
  const struct event *event = script_peek(self);
  return event && event->kind == EVENT_signal && event->as.signal.delivery == when ? event : NULL;
}

static void replay_signals(struct thread *self, enum signal_delivery when) {
  rewind_catch_up(self);
  for (const struct event *event = NULL;
       (event = next_signal(self, when)) && event->as.signal.tick == position_of(self) + 1;)
    replay_signal(self, event, NULL);
}

void signals_replay_due(struct thread *self) { replay_signals(self, DELIVERY_AT_TICK); }
void signals_replay_in_call(struct thread *self) { replay_signals(self, DELIVERY_IN_CALL); }

static bool is_in_call(const struct thread *self) {
  return !self->is_parked && __partrace_tls.mark >= __partrace_tls.resumed;
}

static RUNTIME_TLS bool has_raised_abort;

void signals_note_raise(int number) { has_raised_abort |= number == SIGABRT; }

// If its handler returns, abort() restores the default action without passing the wrapper, and raises again.
static bool is_from_abort(int number) {
  bool is_abort = number == SIGABRT && !has_raised_abort;
  has_raised_abort &= number != SIGABRT;
  return is_abort;
}

// A fault cannot wait. The thread's tick is lost in a register, so it goes on from a later one.
static void catch_fault(struct thread *self, const struct delivery *delivery, const struct action *action) {
  bool may_return = is_in_call(self);
  bool must_end = is_from_abort(delivery->info->si_signo);
  struct rewind_point point = rewind_save(self);
  const struct event *event = mode_get() == MODE_REPLAY ? next_signal(self, DELIVERY_FOR_FAULT) : NULL;
  if (event && event->as.signal.signal == (uint64_t)delivery->info->si_signo)
    replay_signal(self, event, delivery->context);
  else if (mode_get() == MODE_RECORD)
    log_and_call(self, fatal_tick_bound(self), DELIVERY_FOR_FAULT, delivery, action);
  else
    fatal_end_process(delivery->info, delivery->context);
  if (!thread_self)
    return;
  if (may_return && !must_end) {
    unpark(self);
  } else if (must_end || actions_get(delivery->info->si_signo).requested.sa_handler == SIG_DFL) {
    fatal_end_process(delivery->info, delivery->context); // it would only fault again
  } else if (thread_is_alone) {
    rewind_to(self, point);
  } else if (mode_get() == MODE_REPLAY) {
    follow_halt(self);
  } else {
    writer_stop("a signal handler returned to the instruction that faulted, in a program with threads");
    thread_detach();
  }
}

static bool is_own_fault(const siginfo_t *info) {
  return actions_is_fault_signal(info->si_signo) &&
         (info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == OS_CALL(getpid)));
}

static bool is_in_foreign_code(const struct thread *self, const ucontext_t *context) {
  return !self->logging_depth && !modules_is_instrumented((uintptr_t)context->uc_mcontext.gregs[REG_RIP]);
}

// Delivers the thread's deferred signals if it is blocked, or may be, where no poll will come.
static void deliver_if_blocked(struct thread *self, ucontext_t *context, bool has_waited) {
  if (mode_get() != MODE_RECORD) {
    deliver_deferred(self, false, context);
  } else if (is_in_foreign_code(self, context) && is_in_call(self)) {
    position_park(self, __partrace_tls.mark);
    deliver_deferred(self, true, context);
    if (thread_self)
      unpark(self);
  } else if (has_waited && is_in_foreign_code(self, context) && self->open_call) {
    deliver_deferred(self, self->open_call == CALL_IS_BEGUN && !self->turns_held && !self->edge_count,
                     context);
  } else if (has_waited && self->has_deferred_signals) {
    deferred_remind(self, context);
  }
}

static void dispatch(struct thread *self, const struct delivery *delivery) {
  const siginfo_t *info = delivery->info;
  struct action action = actions_get(info->si_signo);
  bool is_fault = is_own_fault(info);
  if (is_fault && info->si_code > 0 && has_handler(&action))
    fatal_remember_fault(info, delivery->context);
  if (!has_handler(&action) && (is_fault || !self || !self->logging_depth)) {
    if (action.requested.sa_handler == SIG_DFL)
      fatal_end_process(info, is_fault ? delivery->context : NULL);
  } else if (mode_get() == MODE_OFF || (has_handler(&action) && action.is_a_librarys)) {
    call_unrecorded(delivery, &action);
  } else if (!self || !self->signals || (is_fault && (self->is_parked || self->logging_depth))) {
    if (mode_get() == MODE_RECORD || is_fault)
      deliver(self, false, delivery);
  } else if (is_fault) {
    catch_fault(self, delivery, &action);
  } else if (mode_get() == MODE_RECORD) {
    deferred_add(self, info, delivery->context);
    deliver_if_blocked(self, delivery->context, false);
  }
}

static void catch_signal(int number, siginfo_t *info, void *context) {
  if (actions_is_fault_signal(number))
    fatal_escape_from_unwinder();
  int saved_errno = errno;
  struct thread *self = thread_self;
  if (number != REMINDER_SIGNAL || info->si_code != SI_TIMER)
    dispatch(self, &(struct delivery){info, context, ((ucontext_t *)context)->uc_sigmask.__val[0]});
  else if (self && self->has_deferred_signals)
    deliver_if_blocked(self, context, true);
  errno = saved_errno;
}

void signals_init(void) { actions_init(catch_signal); }
