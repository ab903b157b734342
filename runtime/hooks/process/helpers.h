// Programs that a recorded process starts. One that is traced itself learns from a variable to record inside
// its parent's trace, and neither joins the parent's job nor moves the `latest` link.
#ifndef PARTRACE_HOOKS_PROCESS_HELPERS_H
#define PARTRACE_HOOKS_PROCESS_HELPERS_H

#include "runtime/hooks/process/stand_ins.h"
#include "runtime/process/job.h"

#include <stdbool.h>

// "PID:RANK:TOKEN:TRACE". PID is 0 unless that process is about to become the other program.
#define PARENT_VARIABLE "PARTRACE_PARENT"

// At start-up: adapts the job and the options if a recorded process started this one.
void helpers_find_parent(struct job *job, char **environment);

// The environment with the variable added, to be freed; or null, if the given one will do.
char **helpers_environment(char *const environment[], bool is_successor);

// Recording: starts a helper that has the variable, and whose output is kept.
int helpers_spawn(struct spawn_request request);

#endif
