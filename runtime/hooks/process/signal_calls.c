// Sending and awaiting signals. Replay does neither: the log delivers what arrived, and a recorded process id
// may by now be somebody else's. Each call is logged as begun first, since its signal may end the process.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/order/lanes.h"
#include "runtime/signals/actions.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

// clang-format off
INPUT(int, kill, (pid_t pid, int number), (pid, number), number, INPUT_WAITS)
INPUT(int, killpg, (pid_t group, int number), (group, number), number, INPUT_WAITS)
INPUT(int, tgkill, (pid_t pid, pid_t tid, int number), (pid, tid, number), number, INPUT_WAITS)
INPUT(int, sigqueue, (pid_t pid, int number, const union sigval value), (pid, number, value), number,
      INPUT_WAITS)
INPUT(int, pidfd_send_signal, (int process, int number, siginfo_t *info, unsigned flags),
      (process, number, info, flags), number, INPUT_WAITS)
INPUT(int, pause, (void), (), 0, INPUT_WAITS)
INPUT(int, sigsuspend, (const sigset_t *mask), (mask), 0, INPUT_WAITS)
INPUT(int, sigwait, (const sigset_t *set, int *number), (set, number), 0,
      INPUT_FILLS(number, sizeof *number), INPUT_WAITS)
INPUT(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info), 0,
      INPUT_FILLS(info, sizeof *info), INPUT_WAITS)
INPUT(int, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout),
      (set, info, timeout), 0, INPUT_FILLS(info, sizeof *info), INPUT_WAITS)
INPUT(int, sigpending, (sigset_t *set), (set), 0, INPUT_FILLS(set, sizeof *set))
// clang-format on

// `value` is null for pthread_kill.
static int signal_thread(enum call_id call, pthread_t thread, int number, const union sigval *value) {
  struct input input;
  bool is_hooked = input_enter(&input, call, number);
  if (is_hooked)
    INPUT_WAITS;
  int error = value ? ESRCH : 0; // the C library's answers for a thread that has ended
  if (!is_hooked || !(hook_replaying() || life_is_over(thread, lanes_find(thread))))
    error = value ? REAL(pthread_sigqueue)(thread, number, *value) : REAL(pthread_kill)(thread, number);
  return is_hooked ? (int)input_leave(&input, error) : error;
}

WRAPPER int pthread_kill(pthread_t thread, int number) {
  return signal_thread(CALL_pthread_kill, thread, number, NULL);
}

WRAPPER int pthread_sigqueue(pthread_t thread, int number, const union sigval value) {
  return signal_thread(CALL_pthread_sigqueue, thread, number, &value);
}

DEFINE_WRAPPER(int, raise, (int number)) {
  // A fault that the program raises recurs by itself, so that a debugger stops in the same frame.
  if (actions_is_fault_signal(number)) {
    signals_note_raise(number);
    return NEXT(raise)(number);
  }
  struct input input;
  if (!input_enter(&input, CALL_raise, number))
    return NEXT(raise)(number);
  INPUT_WAITS;
  return (int)input_leave(&input, hook_replaying() ? 0 : NEXT(raise)(number));
}
