// Starts the recorded processes. Each begins as `partrace replay --start-rank SESSION`; see rank.h.
#ifndef PARTRACE_DRIVER_REPLAY_LAUNCH_H
#define PARTRACE_DRIVER_REPLAY_LAUNCH_H

#include "driver/partrace/replay/session.h"

bool launch_has_launcher(const struct session *session);
// Returns the process id of the launcher or of the only rank, or 0 if a debugger starts that.
GPid launch_job(const struct session *session);

// The path of partrace itself.
char *launch_own_path(void);

#endif
