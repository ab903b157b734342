// Deadlocks that have struck, in a job that still runs or has ended.
#ifndef PARTRACE_CHECKS_HANGS_H
#define PARTRACE_CHECKS_HANGS_H

#include "viewer-export/checks/history.h"

// `ends` has each rank's `struct process_end`, or null. `history` may be null; this sets `is_stuck` in it.
bool hangs_check(const struct trace *trace, const GPtrArray *ends, struct history *history,
                 struct findings *findings, GError **error);

#endif
