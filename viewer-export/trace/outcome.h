// How processes and jobs ended, and what a trace lacks. The caller frees returned texts with g_free.
#ifndef PARTRACE_TRACE_OUTCOME_H
#define PARTRACE_TRACE_OUTCOME_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

enum { OUTCOME_UNKNOWN = -1 };

// As a shell shows it: 128 + N for signal N, so 137 if the process was killed. OUTCOME_UNKNOWN if the
// process still runs, or its log does not reach its end.
int outcome_process_status(const struct trace_process *process);
// Like "exited with status 3" or "crashed with SIGSEGV in thread 2".
char *outcome_describe(const struct trace_process *process);

// The first process, in time, that ended abnormally or with a status other than 0. Null if there is none.
const struct trace_process *outcome_first_failure(const struct trace *trace);
// That process's status; otherwise 0 if every rank is known to have ended well, or else OUTCOME_UNKNOWN.
int outcome_job_status(const struct trace *trace);

bool outcome_is_running(const struct trace *trace);
// The process that speaks for the job: the lowest rank whose log has its command line, if any has.
const struct trace_process *outcome_first_process(const struct trace *trace);

// The ranks that left no log; null if there is none.
struct selection *outcome_missing_ranks(const struct trace *trace);
// One sentence for each way in which the trace is not the whole run: ranks that are missing, cut off,
// stopped early or still running. The caller frees the vector with g_strfreev.
char **outcome_warnings(const struct trace *trace);
// The same without the ranks that still run.
char **outcome_gaps(const struct trace *trace);

#endif
