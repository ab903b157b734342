// Lets the trace of a running job grow in place, for model/follow.h. Processes, threads, sites, calls and
// labels keep their addresses, and the clocks stay as they are.
#ifndef PARTRACE_TRACE_GROWTH_H
#define PARTRACE_TRACE_GROWTH_H

#include "viewer-export/trace/trace.h"

enum growth {
  GROWTH_TAKEN,
  GROWTH_OUTGROWN, // a rank has started, or the spare threads are used up: open the trace anew
  GROWTH_LIMITED,  // a log has reached max_size, and drops frames from now on
  GROWTH_FAILED,
};

// Adds spare threads without events, which those that start later take over.
void growth_prepare(struct trace *trace);
// No cursor may be open.
enum growth growth_take(struct trace *trace, GError **error);

#endif
