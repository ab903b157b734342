// Cycles of threads that wait for each other at the end of their logs.
#ifndef PARTRACE_ANALYSIS_DEADLOCKS_H
#define PARTRACE_ANALYSIS_DEADLOCKS_H

#include <glib.h>

// Takes the result of whereabouts_find. Each cycle is a GPtrArray of `struct trace_thread *`, in which a
// thread waits for the next, and the last for the first.
GPtrArray *deadlocks_find(const GArray *whereabouts);

#endif
