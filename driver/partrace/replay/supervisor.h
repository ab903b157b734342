// Watches a replay that has no debugger, and ends the ranks that did not end by themselves in the recording.
#ifndef PARTRACE_DRIVER_REPLAY_SUPERVISOR_H
#define PARTRACE_DRIVER_REPLAY_SUPERVISOR_H

#include "driver/partrace/replay/halt.h"
#include "driver/partrace/replay/job.h"

struct verdict {
  bool has_arrived; // at the halt if there is one, or else at the end of the recording
  int status;       // that `partrace replay` exits with
};

// Runs the job, up to `halt` unless that is null. The session then still shows where its threads stood.
struct verdict supervisor_run(const struct session *session, struct halt *halt);
// Its second half, for those who follow a job themselves: ends the job, and says why if that is news.
struct verdict supervisor_conclude(struct job *job, bool has_arrived, bool is_halted);

// The process whose ending is the reason why the session's recording failed; null if none did.
const struct trace_process *supervisor_find_failure(const struct session *session);

#endif
