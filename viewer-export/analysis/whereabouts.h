// Where each thread is at the end of its log. That is exact for a thread inside a recorded call. Of any
// other, the log tells only where it was last seen.
#ifndef PARTRACE_ANALYSIS_WHEREABOUTS_H
#define PARTRACE_ANALYSIS_WHEREABOUTS_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

enum activity {
  ACTIVITY_IN_CALL,
  ACTIVITY_POLLING, // its last poll found nothing, and further ones that do are not logged
  ACTIVITY_COMPUTING,
  ACTIVITY_CRASHED,
};

struct whereabouts {
  const struct trace_thread *thread;
  enum activity activity;
  const char *call; // that it is in, or polls with; otherwise null
  char *detail;     // what that waits for; may be empty
  uint64_t time;    // of the call's start, or else of the thread's last event
  uint64_t event;   // the index of that event
  GArray *frames;   // of struct symbols_frame, innermost first
};

// A `struct whereabouts` for each thread of `ranks` that has not ended, by rank and thread. It reads all
// their events. Null on failure.
GArray *whereabouts_find(const struct trace *trace, const struct selection *ranks, GError **error);

#endif
