// Where each thread is at the end of its log, or after some of its events. That is exact for a thread inside
// a recorded call. Of any other, the log tells only where it was last seen.
#ifndef PARTRACE_ANALYSIS_WHEREABOUTS_H
#define PARTRACE_ANALYSIS_WHEREABOUTS_H

#include "viewer-export/analysis/open_call.h"
#include "viewer-export/trace/selection.h"

enum activity {
  ACTIVITY_IN_CALL,
  ACTIVITY_POLLING, // its last poll found nothing, and further ones that do are not logged
  ACTIVITY_COMPUTING,
  ACTIVITY_CRASHED,
};

struct whereabouts {
  const struct trace_thread *thread;
  enum activity activity;
  const char *call;              // that it is in, or polls with; otherwise null
  const char *last_call;         // that it was last seen to return from; may be null
  const struct trace_site *site; // of either call, of its last access, or of its innermost timed function
  char *detail;                  // what `call` waits for; may be empty
  GArray *blockers;              // of struct blocker, for that call
  uint64_t time;                 // of the call's start, or else of the thread's last event
  uint64_t event;                // the index of that event
  bool is_at_end;                // of its log
  GArray *frames;                // of struct symbols_frame, innermost first
};

struct whereabouts_query {
  const struct selection *ranks;
  bool names_ranks; // details write threads as RANK.THREAD
  // How many of the thread's events have happened. Null stands for all, and then for the process's ending
  // too.
  uint64_t (*count_events)(const void *context, const struct trace_thread *thread);
  const void *context;
};

// A `struct whereabouts` for each thread that has started and not ended, by rank and thread. Null on failure.
GArray *whereabouts_find(const struct trace *trace, const struct whereabouts_query *query, GError **error);

#endif
