// Writes a rank's log again with the calls that a replay has added. The recorded events keep their times, and
// the log keeps its numbers for kinds of events, which the program's own runtime needs to replay it.
#ifndef PARTRACE_REFINE_REFINED_LOG_H
#define PARTRACE_REFINE_REFINED_LOG_H

#include "viewer-export/trace/trace.h"

// Whether the runtime that recorded the process can add calls.
bool refined_log_is_possible(const struct trace_process *process);

// What the replayed rank is to find in its request file. Null on failure.
GBytes *refined_log_make_request(const struct trace_process *process, const char *globs, bool may_be_remote,
                                 GError **error);

// Takes the rank's notes from the session's folder, and adds the number of new calls to `*call_count`.
bool refined_log_write(const struct trace_process *process, const char *globs, const char *session_folder,
                       const char *new_folder, uint64_t *call_count, GError **error);

#endif
