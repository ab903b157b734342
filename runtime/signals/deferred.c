#include "runtime/signals/deferred.h"

#include "runtime/signals/actions.h"
#include "runtime/signals/signals.h"
#include "runtime/signals/stack.h"

#include <string.h>
#include <time.h>

enum { MAX_DEFERRED = 64, REMINDER_TIME = MILLISECOND, SIGNAL_STACK = 256 * 1024 };

struct deferred_signal {
  siginfo_t info;
  // It came during a call such as sigsuspend, which unblocks it only until it returns.
  bool ignores_mask;
};

struct thread_signals {
  struct deferred_signal queue[MAX_DEFERRED];
  size_t count;
  bool has_timer;
  int timer;
  _Alignas(OS_PAGE_SIZE) char stack[SIGNAL_STACK];
};

void signals_prepare_thread(struct thread *self) {
  uintptr_t address = OS_SIGNAL_STACKS_BASE + self->lane * sizeof *self->signals;
  if (!self->signals && os_map_at(address, sizeof *self->signals))
    self->signals = (struct thread_signals *)address;
  if (self->signals)
    stack_install(self->signals->stack, SIGNAL_STACK);
}

static void stop_reminder(struct thread_signals *signals) {
  if (signals->has_timer)
    OS_CALL(timer_delete, signals->timer);
  signals->has_timer = false;
}

void signals_forget_deferred(struct thread *self) {
  self->has_deferred_signals = false;
  if (self->signals) {
    self->signals->count = 0;
    self->signals->has_timer = false;
  }
}

// Other threads take the signals from here on.
void signals_release_thread(struct thread *self) {
  actions_change_mask(SIG_BLOCK, ~0UL);
  siginfo_t info;
  while (deferred_take(self, 0, &info))
    OS_CALL(kill, OS_CALL(getpid), info.si_signo);
}

void deferred_remind(struct thread *self, ucontext_t *context) {
  struct thread_signals *signals = self->signals;
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = REMINDER_SIGNAL, ._sigev_un._tid = self->tid};
  if (!signals->has_timer)
    signals->has_timer = OS_CALL(timer_create, CLOCK_MONOTONIC, &event, &signals->timer) == 0;
  if (signals->has_timer)
    OS_CALL(timer_settime, signals->timer, 0, &(struct itimerspec){.it_value.tv_nsec = REMINDER_TIME});
  sigdelset(&context->uc_sigmask, REMINDER_SIGNAL);
  __partrace_tls.limit = 0;
}

void deferred_add(struct thread *self, const siginfo_t *info, ucontext_t *context) {
  struct thread_signals *signals = self->signals;
  // As in the kernel, a standard signal that is already pending is not queued again.
  for (size_t i = 0; i < signals->count; i++)
    if (signals->queue[i].info.si_signo == info->si_signo && info->si_signo < SIGRTMIN)
      return;
  if (signals->count == MAX_DEFERRED) {
    writer_stop("more than %d signals wait for thread %u", MAX_DEFERRED, self->id);
    OS_CALL(rt_tgsigqueueinfo, OS_CALL(getpid), self->tid, info->si_signo, info);
    return;
  }
  signals->queue[signals->count++] =
      (struct deferred_signal){*info, sigismember(&context->uc_sigmask, info->si_signo)};
  self->has_deferred_signals = true;
  deferred_remind(self, context);
}

bool deferred_take(struct thread *self, unsigned long blocked, siginfo_t *info) {
  struct thread_signals *signals = self->signals;
  self->has_deferred_signals = signals && signals->count;
  while (self->has_deferred_signals) {
    struct deferred_signal first = signals->queue[0];
    memmove(signals->queue, signals->queue + 1, --signals->count * sizeof first);
    self->has_deferred_signals = signals->count;
    if (!signals->count)
      stop_reminder(signals);
    *info = first.info;
    if (first.ignores_mask || !(blocked & actions_bit(info->si_signo)))
      return true;
    OS_CALL(rt_tgsigqueueinfo, OS_CALL(getpid), self->tid, info->si_signo, info);
  }
  return false;
}
