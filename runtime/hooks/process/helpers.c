// Helper commands. Replay starts none, and answers with their recorded results.
#include "runtime/hooks/process/helpers.h"

#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/log/format.h"
#include "runtime/os/system.h"
#include "runtime/process/facts.h"
#include "runtime/process/folder.h"
#include "runtime/process/options.h"

#include <inttypes.h>
#include <limits.h>
#include <pty.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VARIABLE_SIZE = PATH_MAX + 128 };

// Copies text with each `special` replaced, and returns the end. There must be room.
static char *escape(char *out, const char *text, char special, const char *replacement) {
  for (; *text; text++)
    out = *text == special ? stpcpy(out, replacement) : mempcpy(out, text, 1);
  *out = '\0';
  return out;
}

void helpers_find_parent(struct job *job, char **environment) {
  static char folder[2 * VARIABLE_SIZE];
  char *text = (char *)job_variable(environment, PARENT_VARIABLE);
  if (!text || strlen(text) >= VARIABLE_SIZE - 64)
    return;
  uint64_t pid = strtoull(text, &text, 10);
  uint32_t rank = (uint32_t)strtoul(text + (*text == ':'), &text, 10);
  uint64_t token = strtoull(text + (*text == ':'), &text, 16);
  if (strncmp(text, ":/", 2) != 0)
    return;
  char *end = escape(folder, text + 1, '%', "%%");
  options.dir = folder;
  if (pid == (uint64_t)OS_CALL(getpid)) {
    stpcpy(end, "/" TRACE_EXEC_FOLDER);
    return;
  }
  // Unless it belongs to a job of its own, it has only inherited the launcher's variables.
  if (job->ranks == 1 || job->token == token)
    *job = (struct job){.launcher = "", .name = job->name, .ranks = 1, .token = os_now()};
  (void)sprintf(end, "/" TRACE_CHILDREN_FOLDER "/helper-%%j", rank);
}

static bool describe_parent(char variable[VARIABLE_SIZE], bool is_successor) {
  const struct job *job = facts_job();
  (void)snprintf(variable, VARIABLE_SIZE, PARENT_VARIABLE "=%ld:%u:%" PRIx64 ":%s",
                 is_successor ? OS_CALL(getpid) : 0, job->rank, job->token, folder_path());
  return job->ranks && *folder_path();
}

char **helpers_environment(char *const environment[], bool is_successor) {
  size_t count = 0;
  while (environment && environment[count])
    count++;
  size_t array_size = (count + 2) * sizeof(char *);
  char **extended = (char **)REAL(calloc)(1, array_size + VARIABLE_SIZE);
  if (!extended || !describe_parent((char *)extended + array_size, is_successor)) {
    REAL(free)((void *)extended);
    return NULL;
  }
  for (size_t i = 0; i < count; i++)
    extended[i] = environment[i];
  extended[count] = (char *)extended + array_size;
  return extended;
}

int helpers_spawn(struct spawn_request request) {
  char **extended = helpers_environment(request.environment, false);
  request.environment = extended ? extended : request.environment;
  int error = stand_ins_spawn(request);
  REAL(free)((void *)extended);
  return error;
}

static int spawn(enum call_id call, struct spawn_request request) {
  struct input input;
  if (!input_enter(&input, call, 0))
    return request.function(request.child, request.file, request.actions, request.attributes,
                            request.arguments, request.environment);
  INPUT_UPDATES(request.child, sizeof *request.child);
  INPUT_WAITS;
  helper_output_expect(&input.hook);
  return (int)input_leave(&input, hook_replaying() ? 0 : helpers_spawn(request));
}

#define SPAWN_WRAPPER(name)                                                                                  \
  WRAPPER int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,                \
                   const posix_spawnattr_t *attributes, char *const arguments[],                             \
                   char *const environment[]) {                                                              \
    return spawn(CALL_##name, (struct spawn_request){REAL(name), child, file, actions, attributes,           \
                                                     arguments, environment});                               \
  }
SPAWN_WRAPPER(posix_spawn)
SPAWN_WRAPPER(posix_spawnp)

// The child runs unrecorded, so it counts as a helper.
DEFINE_WRAPPER(pid_t, forkpty,
               (int *master, char *name, const struct termios *modes, const struct winsize *size)) {
  struct input input;
  if (!input_enter(&input, CALL_forkpty, 0))
    return NEXT(forkpty)(master, name, modes, size);
  INPUT_FILLS(master, sizeof *master);
  return (pid_t)input_leave(&input, hook_replaying() ? 0 : NEXT(forkpty)(master, name, modes, size));
}
