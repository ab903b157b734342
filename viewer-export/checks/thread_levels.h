// Whether the way in which one process's threads call MPI needs a higher level of support than it has.
// Calls from a wrong thread are found while recording.
#ifndef PARTRACE_CHECKS_THREAD_LEVELS_H
#define PARTRACE_CHECKS_THREAD_LEVELS_H

#include "viewer-export/checks/holds.h"

struct thread_levels *thread_levels_new(struct findings *findings);
void thread_levels_free(struct thread_levels *levels);

// These come in order of time.
void thread_levels_begin(struct thread_levels *levels, const struct seen_call *call, const GArray *holds);
void thread_levels_end(struct thread_levels *levels, const struct seen_call *call, int64_t result);
void thread_levels_detail(struct thread_levels *levels, const struct trace_event *event);

#endif
