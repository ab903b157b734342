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

// The two corrections around a place, and the second one's weight.
struct between {
  double *knots;
  double weight;
};

static inline struct between samples_locate(adjustment *adjustments, uint32_t clock, double place) {
  size_t segment = MIN((size_t)(place * TRACE_CLOCK_SEGMENTS), TRACE_CLOCK_SEGMENTS - 1);
  return (struct between){&adjustments[clock][segment], place * TRACE_CLOCK_SEGMENTS - (double)segment};
}

static inline double samples_value_at(struct between at) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a sample implies that there are clocks
  return at.knots[0] + (at.knots[1] - at.knots[0]) * at.weight;
}

static inline double samples_adjust_slack(const struct sample *sample, adjustment *adjustments) {
  return sample->slack + samples_value_at(samples_locate(adjustments, sample->to, sample->to_place)) -
         samples_value_at(samples_locate(adjustments, sample->from, sample->from_place));
}

#define FOR_EACH_SAMPLE(name, samples)                                                                       \
  for (struct sample *name = (void *)(samples)->data, *name##_end = (name) + (samples)->len;                 \
       (name) != name##_end; (name)++)

#endif
