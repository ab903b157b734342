// Starts the recorded processes. Each begins as `partrace replay --start-rank SESSION`, which takes on its
// rank's folder, limits and environment, and then becomes the program.
#ifndef PARTRACE_DRIVER_REPLAY_LAUNCH_H
#define PARTRACE_DRIVER_REPLAY_LAUNCH_H

#include "driver/partrace/replay/session.h"

#define LAUNCH_RANK_OPTION "start-rank"

// Returns the process id of the only rank, or of the launcher. `launcher` is a command, or null for mpirun.
GPid launch_job(const struct session *session, const char *launcher);

G_NORETURN void launch_become_rank(const char *session_folder);

#endif
