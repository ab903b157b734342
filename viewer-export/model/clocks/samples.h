// What is known about the order of times on different clocks, under the corrections so far.
#ifndef PARTRACE_CLOCKS_SAMPLES_H
#define PARTRACE_CLOCKS_SAMPLES_H

#include "viewer-export/trace/trace.h"

// Something on one clock came before something on another.
struct sample {
  uint32_t from;
  uint32_t to;
  double from_place; // in its clock's part of the run, from 0 to 1
  double to_place;
  double slack; // how much later it seems to be, in nanoseconds; negative if it seems to be earlier
};

// What a step adds to each clock's corrections.
typedef double adjustment[TRACE_CLOCK_SEGMENTS + 1];

// Reads the trace, and keeps for each pair of clocks the tightest sample of each stretch of time. A pair's
// samples lie together. Null if the trace cannot be read.
GArray *samples_gather(const struct trace *trace, bool wants_all_violations);

double samples_least_slack(const GArray *samples);

// The end of the pair's samples that start at `first`.
static inline const struct sample *samples_end_of_pair(const GArray *samples, const struct sample *first) {
  const struct sample *end = first;
  while (end != &g_array_index(samples, struct sample, samples->len) && end->from == first->from &&
         end->to == first->to)
    end++;
  return end;
}

#define FOR_EACH_SAMPLE(name, samples)                                                                       \
  for (struct sample *name = (void *)(samples)->data, *name##_end = (name) + (samples)->len;                 \
       (name) != name##_end; (name)++)

#endif
