// The handler that the kernel calls. Decides whether the program's own runs now, later or never.
#include "runtime/signals/signals.h"

#include "runtime/log/writer.h"
#include "runtime/order/position.h"
#include "runtime/process/modules.h"
#include "runtime/replay/follow.h"
#include "runtime/signals/deferred.h"
#include "runtime/signals/delivery.h"
#include "runtime/signals/fatal.h"
#include "runtime/signals/rewind.h"

#include <errno.h>
#include <ucontext.h>

// A call that cannot log a handler usually ends soon. Counting reminders leaves out time spent without a
// core.
enum { REMINDERS_BEFORE_UNRECORDED = 20 };
static RUNTIME_TLS unsigned reminders;

static _Atomic bool has_exited;

void signals_note_exit(void) { has_exited = true; }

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
  const struct event *event =
      mode_get() == MODE_REPLAY ? delivery_next_replayed(self, DELIVERY_FOR_FAULT) : NULL;
  if (event && event->as.signal.signal == (uint64_t)delivery->info->si_signo)
    delivery_replay(self, event, delivery->context);
  else if (mode_get() == MODE_RECORD)
    delivery_log_and_call(self, fatal_tick_bound(self), DELIVERY_FOR_FAULT, delivery, action);
  else
    fatal_end_process(delivery->info, delivery->context);
  if (!thread_self)
    return;
  if (may_return && !must_end) {
    delivery_unpark(self);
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
  bool is_recordable = self->open_call == CALL_IS_BEGUN && !self->turns_held && !self->edge_count;
  if (mode_get() != MODE_RECORD) {
    delivery_make_deferred(self, false, context);
  } else if (is_in_foreign_code(self, context) && is_in_call(self)) {
    position_park(self, __partrace_tls.mark);
    delivery_make_deferred(self, true, context);
    if (thread_self)
      delivery_unpark(self);
  } else if (has_waited && is_in_foreign_code(self, context) && self->open_call &&
             (is_recordable || ++reminders >= REMINDERS_BEFORE_UNRECORDED)) {
    delivery_make_deferred(self, is_recordable, context);
  } else if (has_waited && self->has_deferred_signals) {
    deferred_remind(self, context);
  }
}

static void dispatch(struct thread *self, const struct delivery *delivery) {
  const siginfo_t *info = delivery->info;
  struct action action = actions_get(info->si_signo);
  bool is_fault = is_own_fault(info);
  if (has_exited && has_handler(&action) && !is_fault)
    return;
  if (is_fault && info->si_code > 0 && has_handler(&action))
    fatal_remember_fault(info, delivery->context);
  if (!has_handler(&action) && (is_fault || !self || !self->logging_depth)) {
    if (action.requested.sa_handler == SIG_DFL)
      fatal_end_process(info, is_fault ? delivery->context : NULL);
  } else if (mode_get() == MODE_OFF || (has_handler(&action) && action.is_a_librarys)) {
    delivery_call_unrecorded(delivery, &action);
  } else if (!self || !self->signals || (is_fault && (self->is_parked || self->logging_depth))) {
    if (mode_get() == MODE_RECORD || is_fault)
      delivery_make(self, false, delivery);
  } else if (is_fault) {
    catch_fault(self, delivery, &action);
  } else if (mode_get() == MODE_RECORD) {
    reminders = self->has_deferred_signals ? reminders : 0;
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
