// Waiting for children, and process groups. Replay answers from the log. It really waits only for a child
// that it has forked itself, so that the child's files and shared memory are complete.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/order/access.h"
#include "runtime/process/fork_family.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(pid_t child) {
  struct hook hook;
  if (hook_enter(&hook, CALL_wait4, NULL, 0)) {
    if (hook_replaying())
      family_reap(child);
    hook_leave(&hook);
  }
  helper_output_collect();
}

static pid_t wait_for(enum call_id call, pid_t which, int *program_status, int flags, struct rusage *usage) {
  struct input input;
  if (!input_enter(&input, call, (uint64_t)flags))
    return REAL(wait4)(which, program_status, flags, usage);
  int outcome = 0;
  int *status = &outcome;
  INPUT_FILLS(status, sizeof *status);
  INPUT_FILLS(usage, sizeof *usage);
  if (!(flags & WNOHANG))
    INPUT_WAITS;
  pid_t child = (pid_t)input_leave(&input, hook_replaying() ? 0 : REAL(wait4)(which, status, flags, usage));
  if (child > 0 && (WIFEXITED(outcome) || WIFSIGNALED(outcome)))
    reap(child);
  if (child > 0 && program_status)
    access_copy_out(program_status, &outcome, sizeof outcome);
  return child;
}

WRAPPER pid_t wait(int *status) { return wait_for(CALL_wait, -1, status, 0, NULL); }

WRAPPER pid_t waitpid(pid_t which, int *status, int flags) {
  return wait_for(CALL_waitpid, which, status, flags, NULL);
}

WRAPPER pid_t wait3(int *status, int flags, struct rusage *usage) {
  return wait_for(CALL_wait4, -1, status, flags, usage);
}

WRAPPER pid_t wait4(pid_t which, int *status, int flags, struct rusage *usage) {
  return wait_for(CALL_wait4, which, status, flags, usage);
}

DEFINE_WRAPPER(int, waitid, (idtype_t kind, id_t which, siginfo_t *program_info, int flags)) {
  struct input input;
  if (!input_enter(&input, CALL_waitid, (uint64_t)flags))
    return NEXT(waitid)(kind, which, program_info, flags);
  siginfo_t outcome = {0};
  siginfo_t *info = &outcome;
  INPUT_FILLS(info, sizeof *info);
  INPUT_WAITS;
  int result = (int)input_leave(&input, hook_replaying() ? 0 : NEXT(waitid)(kind, which, info, flags));
  if (outcome.si_code == CLD_EXITED || outcome.si_code == CLD_KILLED || outcome.si_code == CLD_DUMPED)
    reap(outcome.si_pid);
  if (result == 0 && program_info)
    access_copy_out(program_info, &outcome, sizeof outcome);
  return result;
}

// clang-format off
INPUT(pid_t, setsid, (void), (), 0, )
INPUT(int, setpgid, (pid_t process, pid_t group), (process, group), 0, )
INPUT(int, setpgrp, (void), (), 0, )
INPUT(int, tcsetpgrp, (int terminal, pid_t group), (terminal, group), 0, )
INPUT(pid_t, tcgetpgrp, (int terminal), (terminal), 0, )
// clang-format on
