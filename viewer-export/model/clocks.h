// Corrects the offsets and drifts of a job's hosts from its own messages and collectives. docs/clocks.md
// describes the method.
#ifndef PARTRACE_MODEL_CLOCKS_H
#define PARTRACE_MODEL_CLOCKS_H

#include "viewer-export/trace/trace.h"

// Changes all of the trace's times, so it comes right after trace_open. Leaves a trace alone if it has one
// clock, was imported, is still running or cannot be read. May fork, and may keep its result in the trace.
void clocks_correct(struct trace *trace);

// The highest of the clocks' bounds, or TRACE_UNBOUNDED.
uint64_t clocks_bound(const struct trace *trace);
// How much faster than the first the clock runs, as a fraction.
double clocks_drift(const struct trace *trace, const struct trace_clock *clock);
// How far its host's wall clock was ahead of the first's, in nanoseconds, in the middle of the run.
int64_t clocks_offset(const struct trace *trace, const struct trace_clock *clock);

#endif
