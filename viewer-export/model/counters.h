// One process's counters: those that it logs, and the number of its threads. Calls come in order of time.
#ifndef PARTRACE_MODEL_COUNTERS_H
#define PARTRACE_MODEL_COUNTERS_H

#include "viewer-export/model/emit.h"

#define COUNTERS_THREADS "threads"

struct counters {
  const struct emitter *emitter;
  struct model_counter threads;
  GTree *early; // a set of struct model_counter: the last values before the filter's start; may be null
};

struct counters counters_start(const struct emitter *emitter);
// `thread` is null for an event of the process stream.
void counters_add(struct counters *counters, const struct model_thread *thread,
                  const struct trace_event *event);
void counters_count_threads(struct counters *counters, uint64_t time, int change);
void counters_finish(struct counters *counters);

#endif
