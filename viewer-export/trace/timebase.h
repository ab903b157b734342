// Puts the hosts' clocks on the job's axis: first by their wall clocks, and then by any corrections.
#ifndef PARTRACE_TRACE_TIMEBASE_H
#define PARTRACE_TRACE_TIMEBASE_H

#include "viewer-export/trace/trace.h"

// Makes `trace->clocks`, once all processes are loaded.
void timebase_start(struct trace *trace);
// Brings every time that the trace holds into line with the clocks' corrections. No cursor may be open.
void timebase_apply(struct trace *trace);

static inline uint64_t timebase_convert(const struct trace_clock *clock, uint64_t recorded) {
  uint64_t time = recorded + clock->shift;
  if (clock->is_corrected) {
    double place =
        (double)(CLAMP(recorded, clock->first, clock->last) - clock->first) * clock->segments_per_ns;
    size_t segment = MIN((size_t)place, TRACE_CLOCK_SEGMENTS - 1);
    const int64_t *ends = &clock->corrections[segment];
    time += (uint64_t)(ends[0] + (int64_t)((double)(ends[1] - ends[0]) * (place - (double)segment)));
  }
  return time > INT64_MAX ? 0 : time;
}

#endif
