// How one recorded process is started again: its executable, folder, arguments, environment and limits.
// The plan goes to the process through the session's folder.
#ifndef PARTRACE_DRIVER_REPLAY_PLAN_H
#define PARTRACE_DRIVER_REPLAY_PLAN_H

#include "driver/partrace/replay/session.h"

void plan_write(const struct session *session, const struct trace_process *process);
// Becomes the program. `launched` is the environment that the launcher gave the rank.
G_NORETURN void plan_execute(const char *session_folder, guint64 rank, char **launched);

char **plan_recorded_environment(const struct trace_process *process);
// `prefixes` ends with a null.
bool plan_has_any_prefix(const char *text, const char *const *prefixes);

#endif
