// system. The C library's own takes neither an environment nor descriptors, so the recording starts the shell
// itself, and treats signals and cancellation as POSIX says.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/hooks/process/helpers.h"
#include "runtime/os/cleanup.h"
#include "runtime/os/system.h"
#include "runtime/signals/actions.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INTERRUPTS = 2, STATUS_NO_SHELL = 127 };
static const int interrupts[INTERRUPTS] = {SIGINT, SIGQUIT};

struct kernel_action {
  sighandler_t handler;
  unsigned long rest[3];
};

// Interrupts are ignored while any thread runs a command.
static struct lock lock;
static unsigned running;
static struct kernel_action saved[INTERRUPTS];

// Returns the signals that the shell must not go on ignoring.
static sigset_t ignore_interrupts(void) {
  sigset_t defaults = {0};
  lock_acquire(&lock);
  for (size_t i = 0; i < INTERRUPTS; i++) {
    if (!running)
      OS_CALL(rt_sigaction, interrupts[i], &(struct kernel_action){.handler = SIG_IGN}, &saved[i],
              sizeof(long));
    if (saved[i].handler != SIG_IGN)
      defaults.__val[0] |= actions_bit(interrupts[i]);
  }
  running++;
  lock_release(&lock);
  return defaults;
}

static void restore_interrupts(void) {
  lock_acquire(&lock);
  running--;
  for (size_t i = 0; i < INTERRUPTS && !running; i++)
    OS_CALL(rt_sigaction, interrupts[i], &saved[i], NULL, sizeof(long));
  lock_release(&lock);
}

static void abandon(void *shell) {
  OS_CALL(kill, *(pid_t *)shell, SIGKILL);
  while (OS_CALL(wait4, *(pid_t *)shell) == -EINTR) {
  }
  restore_interrupts();
}

static int await_shell(pid_t shell) {
  struct _pthread_cleanup_buffer cleanup;
  int status = -1;
  _pthread_cleanup_push(&cleanup, abandon, &shell);
  while (REAL(waitpid)(shell, &status, 0) < 0 && errno == EINTR) {
  }
  _pthread_cleanup_pop(&cleanup, false);
  return status;
}

static int run_command(const char *command) {
  sigset_t defaults = ignore_interrupts();
  sigset_t mask = {{actions_change_mask(SIG_BLOCK, actions_bit(SIGCHLD))}};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t shell = 0;
  int error = helpers_spawn((struct spawn_request){REAL(posix_spawn), &shell, _PATH_BSHELL, NULL, &attributes,
                                                   (char *[]){"sh", "-c", (char *)command, NULL}, environ});
  posix_spawnattr_destroy(&attributes);
  int status = error ? W_EXITCODE(STATUS_NO_SHELL, 0) : await_shell(shell);
  restore_interrupts();
  actions_change_mask(SIG_SETMASK, mask.__val[0]);
  errno = error ? error : errno;
  return status;
}

DEFINE_WRAPPER(int, system, (const char *command)) {
  struct input input;
  if (!input_enter(&input, CALL_system, 0))
    return NEXT(system)(command);
  input.hook.argument = command ? hook_hash(command, strlen(command)) : 0;
  INPUT_WAITS;
  helper_output_expect(&input.hook);
  int status = hook_replaying() ? 0 : command ? run_command(command) : NEXT(system)(NULL);
  status = (int)input_leave(&input, status);
  helper_output_collect();
  return status;
}
