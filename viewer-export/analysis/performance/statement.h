// Memory on the heap or a stack has no name, but the statement that uses it says what it is.
#ifndef PARTRACE_PERFORMANCE_STATEMENT_H
#define PARTRACE_PERFORMANCE_STATEMENT_H

#include "viewer-export/trace/trace.h"

// As much of the statement at the site as its line has. Null if the source cannot be read, or has changed
// since the job began. The caller frees it with g_free.
char *statement_at(const struct trace *trace, const struct trace_site *site);

#endif
