// Which functions the next measurement should time.
#ifndef PARTRACE_PERFORMANCE_PROPOSAL_H
#define PARTRACE_PERFORMANCE_PROPOSAL_H

#include "viewer-export/analysis/performance/performance.h"

// Both are lists of globs, or null if they would be empty.
struct proposal {
  char *functions; // for functions=: those that hold time, and are long enough to be timed cheaply
  char *to_add;    // for replay --functions: those that ran, but were not timed or only for a while
  uint64_t kept_calls;
  uint64_t dropped_calls;
};

struct proposal proposal_make(const struct performance *performance);
void proposal_clear(struct proposal *proposal);

#endif
