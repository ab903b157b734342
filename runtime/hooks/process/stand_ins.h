// While recording, a helper gets the input of a relay in place of each descriptor that leads to the program's
// standard output or error. Where that would change what it can do, as on the user's terminal, it gets the
// real one, and the loss is noted.
#ifndef PARTRACE_HOOKS_PROCESS_STAND_INS_H
#define PARTRACE_HOOKS_PROCESS_STAND_INS_H

#include <spawn.h>

// posix_spawn or posix_spawnp, and its arguments.
struct spawn_request {
  __typeof__(&posix_spawn) function;
  pid_t *child;
  const char *file;
  const posix_spawn_file_actions_t *actions;
  const posix_spawnattr_t *attributes;
  char *const *arguments;
  char *const *environment;
};

int stand_ins_spawn(struct spawn_request request);

// In a forked child that is about to exec.
void stand_ins_install(void);

#endif
