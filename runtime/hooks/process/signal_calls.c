// Sending and awaiting signals. Replay does neither: the log delivers what arrived, and a recorded process id
// may by now be somebody else's.
#include "runtime/hooks/hook.h"
#include "runtime/order/access.h"

#include <signal.h>
#include <unistd.h>

// The call is logged as begun before it is made, since its signal may end the process.
static int64_t finish(struct hook *hook, int64_t result, void *data, size_t size) {
  if (result == -1)
    hook_keep_errno(hook);
  result = hook_end_with_data(hook, NULL, result, data, size);
  hook_leave(hook);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and lists
#define SKIPPED_IN_REPLAY(type, name, parameters, arguments, compared)                                       \
  WRAPPER type name parameters {                                                                             \
    struct hook hook;                                                                                        \
    if (!hook_enter(&hook, CALL_##name, NULL, (uint64_t)(compared)))                                         \
      return REAL(name) arguments;                                                                           \
    hook_begin(&hook, NULL);                                                                                 \
    return (type)finish(&hook, hook_replaying() ? 0 : REAL(name) arguments, NULL, 0);                        \
  }

// `output` is a pointer parameter, which may be null, and `arguments` has `&value` in its place.
#define WITH_OUTPUT(name, parameters, arguments, output, failure_test)                                       \
  WRAPPER int name parameters {                                                                              \
    struct hook hook;                                                                                        \
    __typeof__(*output) value = {0};                                                                         \
    bool is_hooked = hook_enter(&hook, CALL_##name, NULL, 0);                                                \
    if (is_hooked)                                                                                           \
      hook_begin(&hook, NULL);                                                                               \
    int result = is_hooked && hook_replaying() ? 0 : REAL(name) arguments;                                   \
    if (is_hooked)                                                                                           \
      result = (int)finish(&hook, result, &value, sizeof value);                                             \
    void *volatile destination = output;                                                                     \
    if (destination && !(result failure_test))                                                               \
      access_copy_out(destination, &value, sizeof value);                                                    \
    return result;                                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

SKIPPED_IN_REPLAY(int, kill, (pid_t pid, int number), (pid, number), number)
SKIPPED_IN_REPLAY(int, killpg, (pid_t group, int number), (group, number), number)
SKIPPED_IN_REPLAY(int, tgkill, (pid_t pid, pid_t tid, int number), (pid, tid, number), number)
SKIPPED_IN_REPLAY(int, sigqueue, (pid_t pid, int number, const union sigval value), (pid, number, value),
                  number)
SKIPPED_IN_REPLAY(int, pthread_kill, (pthread_t thread, int number), (thread, number), number)
SKIPPED_IN_REPLAY(int, pthread_sigqueue, (pthread_t thread, int number, const union sigval value),
                  (thread, number, value), number)
SKIPPED_IN_REPLAY(unsigned, alarm, (unsigned seconds), (seconds), seconds)
SKIPPED_IN_REPLAY(int, pause, (void), (), 0)
SKIPPED_IN_REPLAY(int, sigsuspend, (const sigset_t *mask), (mask), 0)

WITH_OUTPUT(sigwait, (const sigset_t *set, int *number), (set, &value), number, != 0)
WITH_OUTPUT(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, &value), info, < 0)
WITH_OUTPUT(sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout),
            (set, &value, timeout), info, < 0)
WITH_OUTPUT(sigpending, (sigset_t * set), (&value), set, < 0)
