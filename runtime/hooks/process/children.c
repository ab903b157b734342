// Other processes, and other programs in this one. They run unrecorded, and again in a replay.
#include "runtime/hooks/hook.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Notes the call as unsupported. The call itself runs outside the hook, with the program's fork handlers.
static void note(enum call_id call) {
  struct hook hook;
  if (hook_enter(&hook, call, NULL, 0))
    hook_leave(&hook);
}

WRAPPER pid_t fork(void) {
  note(CALL_fork);
  return REAL(fork)();
}

// A child that shared our memory would write to our log.
WRAPPER pid_t vfork(void) { return fork(); }

WRAPPER int system(const char *command) {
  note(CALL_system);
  return REAL(system)(command);
}

WRAPPER FILE *popen(const char *command, const char *mode) {
  note(CALL_popen);
  return REAL(popen)(command, mode);
}

#define SPAWN_WRAPPER(name)                                                                                  \
  WRAPPER int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,                \
                   const posix_spawnattr_t *attributes, char *const arguments[],                             \
                   char *const environment[]) {                                                              \
    note(CALL_##name);                                                                                       \
    return REAL(name)(child, file, actions, attributes, arguments, environment);                             \
  }
SPAWN_WRAPPER(posix_spawn)
SPAWN_WRAPPER(posix_spawnp)

typedef int exec_function(const char *file, char *const arguments[], char *const environment[]);

// The log ends here even if the call fails.
static int replace_program(exec_function *exec, const char *file, char *const arguments[],
                           char *const environment[]) {
  struct hook hook;
  // Programs try each folder of a search path in turn.
  bool may_work = exec != REAL(execve) || REAL(access)(file, X_OK) == 0;
  if (may_work && hook_enter(&hook, CALL_execve, NULL, 0)) {
    hook_end(&hook, NULL, 0);
    hook_end_process(&hook, ENDING_EXEC, 0);
    hook_leave(&hook);
  }
  return exec(file, arguments, environment);
}

WRAPPER int execve(const char *path, char *const arguments[], char *const environment[]) {
  return replace_program(REAL(execve), path, arguments, environment);
}

WRAPPER int execvpe(const char *file, char *const arguments[], char *const environment[]) {
  return replace_program(REAL(execvpe), file, arguments, environment);
}

WRAPPER int execv(const char *path, char *const arguments[]) { return execve(path, arguments, environ); }
WRAPPER int execvp(const char *file, char *const arguments[]) { return execvpe(file, arguments, environ); }

static int exec_list(exec_function *exec, const char *file, const char *first, va_list rest,
                     bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char *argument = first; argument; argument = va_arg(counted, const char *))
    count++;
  va_end(counted);
  const char *arguments[count + 1];
  arguments[0] = first;
  for (size_t i = 1; i <= count; i++)
    arguments[i] = va_arg(rest, const char *);
  return exec(file, (char *const *)arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST_WRAPPER(name, exec, has_environment)                                                       \
  WRAPPER int name(const char *file, const char *first, ...) {                                               \
    va_list rest;                                                                                            \
    va_start(rest, first);                                                                                   \
    int result = exec_list(exec, file, first, rest, has_environment);                                        \
    va_end(rest);                                                                                            \
    return result;                                                                                           \
  }
EXEC_LIST_WRAPPER(execl, execve, false)
EXEC_LIST_WRAPPER(execle, execve, true)
EXEC_LIST_WRAPPER(execlp, execvpe, false)
