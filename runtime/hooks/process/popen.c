// popen and pclose, made of calls that are recorded each by itself.
#include "runtime/hooks/libc/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct command {
  struct command *next;
  FILE *stream;
  int descriptor;
  pid_t child;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct command *commands;

// The shell must not hold the pipes of earlier commands open.
static int start_shell(pid_t *child, const char *text, int pipe_end, int standard) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_adddup2(&actions, pipe_end, standard);
  for (const struct command *other = commands; other && !error; other = other->next)
    if (other->descriptor != standard)
      error = posix_spawn_file_actions_addclose(&actions, other->descriptor);
  if (!error)
    error =
        posix_spawn(child, _PATH_BSHELL, &actions, NULL, (char *[]){"sh", "-c", (char *)text, NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static int start(struct command *command, const char *text, const char *mode) {
  int ends[2];
  bool is_read = strchr(mode, 'r');
  if (pipe2(ends, O_CLOEXEC) != 0)
    return errno;
  int shells_end = ends[is_read];
  command->descriptor = ends[!is_read];
  command->stream = fdopen(command->descriptor, is_read ? "r" : "w");
  int error = command->stream
                  ? start_shell(&command->child, text, shells_end, is_read ? STDOUT_FILENO : STDIN_FILENO)
                  : ENOMEM;
  close(shells_end);
  if (error)
    (void)(command->stream ? fclose(command->stream) : close(command->descriptor));
  else if (!strchr(mode, 'e'))
    fcntl(command->descriptor, F_SETFD, 0);
  return error;
}

WRAPPER FILE *popen(const char *text, const char *mode) {
  bool is_valid = !mode[strspn(mode, "rwe")] && !strchr(mode, 'r') != !strchr(mode, 'w');
  if (!is_valid || !wrapper_is_hooked(CALL_popen))
    return REAL(popen)(text, mode);
  struct command *command = REAL(calloc)(1, sizeof *command);
  if (!command)
    return NULL;
  pthread_mutex_lock(&mutex);
  int error = start(command, text, mode);
  command->next = commands;
  if (!error)
    commands = command;
  pthread_mutex_unlock(&mutex);
  if (!error)
    return command->stream;
  REAL(free)(command);
  errno = error;
  return NULL;
}

WRAPPER int pclose(FILE *stream) {
  pthread_mutex_lock(&mutex);
  struct command **link = &commands;
  while (*link && (*link)->stream != stream)
    link = &(*link)->next;
  struct command *command = *link;
  if (command)
    *link = command->next;
  pthread_mutex_unlock(&mutex);
  if (!command)
    return REAL(pclose)(stream);
  pid_t child = command->child;
  REAL(free)(command);
  (void)fclose(stream);
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return -1;
  return status;
}
