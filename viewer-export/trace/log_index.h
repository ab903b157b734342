// Finds the frames and live slots of one process, and how complete they are. It decodes no event.
#ifndef PARTRACE_TRACE_LOG_INDEX_H
#define PARTRACE_TRACE_LOG_INDEX_H

#include "viewer-export/trace/store.h"

// Fills the process's `log->streams`, `completeness` and `is_running`.
bool log_index_build(struct trace_process *process, GError **error);

#endif
