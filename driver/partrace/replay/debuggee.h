// Supervises one run of a replay under a debugger, and stops the debugged rank where the user would look.
#ifndef PARTRACE_DRIVER_REPLAY_DEBUGGEE_H
#define PARTRACE_DRIVER_REPLAY_DEBUGGEE_H

#include "driver/partrace/replay/halt.h"
#include "driver/partrace/replay/job.h"

enum { DEBUGGEE_REASON_SIZE = 512 };

struct debuggee;

// For a debugger that attaches to `pid`, the debugged rank of a job that runs. The reason for each stop is
// put into `reason`.
struct debuggee *debuggee_adopt(struct job *job, pid_t pid, char reason[DEBUGGEE_REASON_SIZE]);
// Sleeps briefly, and then does what is due, unless `is_held`. Returns false once the process has ended, or
// the job is interrupted.
bool debuggee_follow(struct debuggee *debuggee, bool is_held);
void debuggee_free(struct debuggee *debuggee);

// `pid` is the debugger's child, which becomes the rank once it has read the session's folder from
// `connection`. `halt` may be null. Returns when that process and the rest of the job have ended.
void debuggee_supervise(const struct session *session, struct halt *halt, pid_t pid, int connection);

#endif
