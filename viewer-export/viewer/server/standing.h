// Where the threads of a job stand at the end of its logs, whom they wait for, and its deadlocks.
#ifndef PARTRACE_VIEWER_STANDING_H
#define PARTRACE_VIEWER_STANDING_H

#include "viewer-export/trace/trace.h"

// As JSON, which the caller frees. This reads the whole trace. Null on failure.
char *standing_describe(const struct trace *trace, GError **error);

#endif
