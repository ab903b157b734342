// The chain of work that decided when the run ended. Going back from the end, it stays on a thread until that
// has waited, and then moves to the thread that ended the wait. So it holds no waiting, and has no gaps.
#ifndef PARTRACE_PERFORMANCE_CRITICAL_PATH_H
#define PARTRACE_PERFORMANCE_CRITICAL_PATH_H

#include "viewer-export/analysis/performance/performance.h"

struct path_segment {
  uint64_t begin; // a new thread's first one begins at its creation, before its life
  uint64_t end;
  uint32_t thread;
  uint32_t site;     // by id: where the thread had waited, or was created; 0 for the first segment
  const char *entry; // the cause of that wait, "creation" or "start"
};

enum path_part {
  PATH_IN_CALL,     // in the wrapped call at the site
  PATH_BEFORE_CALL, // in the program's own code that led up to the site
  PATH_IN_BODY,     // elsewhere in the function, construct or region that the site opens
  PATH_IN_RECORDER,
  PATH_OUTSIDE, // of all timed functions
};

struct path_line {
  const struct trace_site *site;
  enum path_part part;
  const char *call; // at the site; may be null
  uint64_t time;
};

struct critical_path {
  uint64_t length;
  GArray *segments; // in order of time
  // These are null until critical_path_measure.
  GArray *functions; // of struct profile_entry, with only their time on the path, by falling self time
  GArray *lines;     // of struct path_line, by falling time
};

// Works once for each analysis.
struct critical_path *critical_path_find(struct performance *performance, GError **error);
// Reads the model again.
bool critical_path_measure(struct critical_path *path, struct model *model, GError **error);
void critical_path_free(struct critical_path *path);

// Finds the path of the whole trace, whatever the model's filter, and makes later readings of the model show
// it on a track beside each thread.
bool critical_path_add_overlay(struct model *model, GError **error);

#endif
