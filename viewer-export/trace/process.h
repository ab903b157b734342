// Loads one rank: its index, the facts of its process stream, and its threads.
#ifndef PARTRACE_TRACE_PROCESS_H
#define PARTRACE_TRACE_PROCESS_H

#include "viewer-export/trace/store.h"

struct trace_process *process_new(const struct trace *trace, uint32_t rank);
void process_free(void *process);

// Times stay on the host's clock until timebase_start moves them to the job's axis.
bool process_load(struct trace_process *process, GError **error);

#endif
