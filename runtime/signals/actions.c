#include "runtime/signals/actions.h"

#include "runtime/hooks/real.h"
#include "runtime/order/thread.h"
#include "runtime/os/lock.h"

static void (*catcher)(int, siginfo_t *, void *);
static struct action actions[_NSIG];
// Held only with signals blocked, so a handler may take it.
static struct lock lock;

bool actions_is_fault_signal(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGTRAP ||
         number == SIGSYS || number == SIGABRT;
}

bool actions_ends_process_by_default(int number) {
  return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
         number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

unsigned long actions_change_mask(int how, unsigned long mask) {
  unsigned long old = 0;
  OS_CALL(rt_sigprocmask, how, &mask, &old, sizeof mask);
  return old;
}

// After a fork the holder may be gone; the child's other threads come later, if ever.
static unsigned long lock_actions(void) {
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  if (mode_get() != MODE_OFF)
    lock_acquire(&lock);
  else
    lock_try(&lock);
  return mask;
}

static void unlock_actions(unsigned long mask) {
  lock_release(&lock);
  actions_change_mask(SIG_SETMASK, mask);
}

static int install(int number, const struct sigaction *requested) {
  bool is_default = requested->sa_handler == SIG_DFL;
  if (requested->sa_handler == SIG_IGN || (is_default && !actions_ends_process_by_default(number)))
    return REAL(sigaction)(number, requested, NULL);
  // A stack overflow leaves no room on the thread's own stack. Other handlers change stacks when they run.
  int kept_flags =
      SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT | (actions_is_fault_signal(number) ? SA_ONSTACK : 0);
  int flags = is_default ? SA_RESTART | SA_ONSTACK : requested->sa_flags;
  // Replay drops real signals, so they must interrupt nothing.
  if (mode_get() == MODE_REPLAY)
    flags |= SA_RESTART;
  struct sigaction ours = {.sa_sigaction = catcher, .sa_flags = SA_SIGINFO | (flags & kept_flags)};
  sigfillset(&ours.sa_mask);
  return REAL(sigaction)(number, &ours, NULL);
}

void actions_init(void (*handler)(int, siginfo_t *, void *)) {
  catcher = handler;
  for (int number = 1; number < _NSIG; number++)
    if (REAL(sigaction)(number, NULL, &actions[number].requested) == 0 &&
        actions[number].requested.sa_handler == SIG_DFL)
      install(number, &actions[number].requested);
}

struct action actions_get(int number) {
  unsigned long mask = lock_actions();
  struct action action = actions[number];
  unlock_actions(mask);
  return action;
}

void actions_reset(int number) {
  unsigned long mask = lock_actions();
  actions[number] = (struct action){.requested.sa_handler = SIG_DFL};
  install(number, &actions[number].requested);
  unlock_actions(mask);
}

void actions_raise_by_default(int number) {
  REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  OS_CALL(tgkill, OS_CALL(getpid), OS_CALL(gettid), number);
}

WRAPPER int sigaction(int number, const struct sigaction *requested, struct sigaction *previous) {
  if (!catcher || number <= 0 || number >= _NSIG)
    return REAL(sigaction)(number, requested, previous);
  struct action action = {.is_a_librarys = !thread_self || thread_self->is_parked};
  if (requested)
    action.requested = *requested;
  unsigned long mask = lock_actions();
  struct sigaction old;
  int result = REAL(sigaction)(number, NULL, &old);
  if (result == 0 && old.sa_sigaction == catcher)
    old = actions[number].requested;
  if (result == 0 && requested && (result = install(number, &action.requested)) == 0)
    actions[number] = action;
  unlock_actions(mask);
  if (result == 0 && previous)
    *previous = old;
  return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

static _Atomic unsigned long interrupting_signals;

WRAPPER sighandler_t signal(int number, sighandler_t handler) {
  bool interrupts = number > 0 && number < _NSIG && interrupting_signals & actions_bit(number);
  return set_handler(number, handler, interrupts ? 0 : SA_RESTART);
}

WRAPPER int siginterrupt(int number, int interrupts) {
  struct sigaction action;
  if (sigaction(number, NULL, &action) != 0)
    return -1;
  if (interrupts)
    interrupting_signals |= actions_bit(number);
  else
    interrupting_signals &= ~actions_bit(number);
  action.sa_flags = (action.sa_flags & ~SA_RESTART) | (interrupts ? 0 : SA_RESTART);
  return sigaction(number, &action, NULL);
}

// What `signal` stands for under a strict standard.
WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

WRAPPER sighandler_t sysv_signal(int number, sighandler_t handler) { return __sysv_signal(number, handler); }
