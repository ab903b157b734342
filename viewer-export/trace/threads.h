// Lists a process's threads from its index; trace_find_thread and trace_find_edge_thread look them up.
#ifndef PARTRACE_TRACE_THREADS_H
#define PARTRACE_TRACE_THREADS_H

#include "viewer-export/trace/store.h"

// Needs the process stream to have been read. Decodes each thread's first event and its live slots.
bool threads_load(struct trace_process *process, GError **error);

#endif
