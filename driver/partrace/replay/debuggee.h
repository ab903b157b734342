// Supervises one run of a replay under a debugger, and stops the debugged rank where the user would look.
#ifndef PARTRACE_DRIVER_REPLAY_DEBUGGEE_H
#define PARTRACE_DRIVER_REPLAY_DEBUGGEE_H

#include "driver/partrace/replay/halt.h"

// `pid` is the debugger's child, which becomes the rank once it has read the session's folder from
// `connection`. `halt` may be null. Returns when that process and the rest of the job have ended.
void debuggee_supervise(const struct session *session, struct halt *halt, pid_t pid, int connection);

#endif
