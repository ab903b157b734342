// Follows the locks, OpenMP teams, MPI requests and collectives of a job, to say what an open call waits for.
#ifndef PARTRACE_ANALYSIS_WAITS_H
#define PARTRACE_ANALYSIS_WAITS_H

#include "viewer-export/analysis/open_call.h"

struct waits;

struct waits *waits_new(const struct trace *trace);
void waits_free(struct waits *waits);

// These must come in order of time within each process.
void waits_begin(struct waits *waits, struct open_call *call);
void waits_add_detail(struct waits *waits, struct open_call *call, const struct trace_event *event);
void waits_end(struct waits *waits, const struct open_call *call, int64_t result);

// Events of the thread are lost, so what it held and posted before is unknown.
void waits_forget_thread(struct waits *waits, const struct trace_thread *thread);

// After all events. Adds nothing if the trace does not say.
void waits_explain(const struct waits *waits, const struct open_call *call, struct account *account);

#endif
