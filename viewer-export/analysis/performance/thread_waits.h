// The delays among the threads of one process, whose items must come in order of time.
#ifndef PARTRACE_PERFORMANCE_THREAD_WAITS_H
#define PARTRACE_PERFORMANCE_THREAD_WAITS_H

#include "viewer-export/analysis/performance/survey.h"

struct waker {
  struct tally_key key; // the condition or futex; an iteration
  struct deed signal;
  struct stay unexplained; // a futex wait that ended before its wake was logged; else its end is 0
};

static inline bool thread_waits_is_futex(const struct trace_call *call) {
  return call->id == CALL_futex_wait || call->id == CALL_futex_wake;
}

void thread_waits_take_call(struct survey *survey, const struct model_state *call);
// For the omp_idle call that ends a worker.
void thread_waits_take_dismissal(struct survey *survey, const struct model_state *call);
void thread_waits_take_construct(struct survey *survey, const struct model_state *construct);
void thread_waits_take_link(struct survey *survey, const struct model_link *link);
// Frees what the process holds for these. It may be called again.
void thread_waits_finish(struct survey *survey, struct process_survey *process);

#endif
