// Checks lists of functions like `solve*,!solve_step` before a job or a replay gets them.
#ifndef PARTRACE_REFINE_GLOBS_H
#define PARTRACE_REFINE_GLOBS_H

#include "viewer-export/trace/trace.h"

// Why the runtime could not take the list; null if it can.
const char *globs_find_flaw(const char *globs);

// The list's globs that match no function which can be timed in the trace's modules, as far as their copies
// are there to tell. The caller frees the vector with g_strfreev.
char **globs_find_unmatched(const struct trace *trace, const char *globs);

#endif
