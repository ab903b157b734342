// Watches a replay, and ends the ranks that did not end by themselves in the recording.
#ifndef PARTRACE_DRIVER_REPLAY_SUPERVISOR_H
#define PARTRACE_DRIVER_REPLAY_SUPERVISOR_H

#include "driver/partrace/replay/session.h"

// Runs the job, and returns the status that `partrace replay` exits with.
int supervisor_run(const struct session *session, const char *launcher);

#endif
