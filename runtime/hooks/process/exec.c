// exec ends the log, and with it the replay of this process. A traced program starts a trace of its own.
#include "runtime/hooks/hook.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/hooks/process/helpers.h"
#include "runtime/os/system.h"
#include "runtime/process/fork_family.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int exec_function(const char *file, char *const arguments[], char *const environment[]);

struct target {
  int folder; // as for execveat
  const char *file;
  int flags;
  bool is_searched;
};

static bool is_executable(int folder, const char *path, int flags) {
  struct stat status = {0};
  return OS_CALL(newfstatat, folder, path, &status, flags) == 0 && S_ISREG(status.st_mode) &&
         (!*path || OS_CALL(faccessat, folder, path, X_OK) == 0);
}

// A file that cannot be read gets the benefit of the doubt.
static bool has_known_format(int folder, const char *path) {
  char start[PATH_MAX] = "";
  long descriptor = OS_CALL(openat, folder, path, O_RDONLY | O_CLOEXEC);
  long size = OS_CALL(read, descriptor, start, sizeof start - 1);
  OS_CALL(close, descriptor);
  if (strncmp(start, "#!", 2) != 0)
    return size < 0 || strncmp(start, ELFMAG, SELFMAG) == 0;
  char *interpreter = start + 2 + strspn(start + 2, " \t");
  interpreter[strcspn(interpreter, " \t\n")] = '\0';
  return is_executable(AT_FDCWD, interpreter, 0);
}

static bool is_on_path(const char *file) {
  const char *folders = job_variable(environ ? environ : (char *[]){NULL}, "PATH");
  for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
    char path[PATH_MAX];
    int length = (int)strcspn(folders, ":");
    (void)snprintf(path, sizeof path, "%.*s%s%s", length, folders, length ? "/" : "", file);
    if (is_executable(AT_FDCWD, path, 0))
      return true;
    folders += length;
    if (!*folders)
      return false;
  }
}

// The log must be closed before a call that works, and stay open for one that fails. The searching forms
// give a file of unknown format to the shell.
static bool may_work(struct target target) {
  if (target.is_searched && !strchr(target.file, '/'))
    return is_on_path(target.file);
  return is_executable(target.folder, target.file, target.flags) &&
         (target.is_searched || has_known_format(target.folder, target.file));
}

static int real_exec(struct target target, char *const arguments[], char *const environment[]) {
  return target.is_searched
             ? REAL(execvpe)(target.file, arguments, environment)
             : REAL(execveat)(target.folder, target.file, arguments, environment, target.flags);
}

static int replace_program(struct target target, char *const arguments[], char *const environment[]) {
  helper_output_conclude();
  struct hook hook;
  if (!hook_enter(&hook, CALL_execve, NULL, 0))
    return real_exec(target, arguments, environment);
  bool is_replaying = hook_replaying();
  char **extended = is_replaying ? NULL : helpers_environment(environment, !family_is_child());
  environment = extended ? extended : environment;
  hook_begin(&hook, NULL);
  int result = is_replaying || may_work(target) ? 0 : real_exec(target, arguments, environment);
  if (result)
    hook_keep_errno(&hook);
  if (hook_end(&hook, NULL, result) == 0) {
    hook_end_process(&hook, ENDING_EXEC, 0);
    if (is_replaying)
      os_exit(EXIT_SUCCESS);
    if (family_is_child())
      stand_ins_install();
    real_exec(target, arguments, environment);
    os_message(
        "warning: recording stops here, and the program runs on: exec failed after the log was closed: %s",
        os_error_text(-errno));
  }
  REAL(free)((void *)extended);
  hook_leave(&hook);
  helper_output_collect(); // the process goes on after all
  return -1;
}

WRAPPER int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
                     int flags) {
  return replace_program((struct target){folder, path, flags, false}, arguments, environment);
}

WRAPPER int execvpe(const char *file, char *const arguments[], char *const environment[]) {
  return replace_program((struct target){AT_FDCWD, file, 0, true}, arguments, environment);
}

WRAPPER int execve(const char *path, char *const arguments[], char *const environment[]) {
  return execveat(AT_FDCWD, path, arguments, environment, 0);
}

WRAPPER int fexecve(int descriptor, char *const arguments[], char *const environment[]) {
  return execveat(descriptor, "", arguments, environment, AT_EMPTY_PATH);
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
