// The names that a program or an imported trace gives to its regions, counters, threads and processes.
#ifndef PARTRACE_TRACE_LABELS_H
#define PARTRACE_TRACE_LABELS_H

#include "viewer-export/trace/store.h"

void labels_start(struct trace *trace);
void labels_finish(struct trace *trace);
// Takes any event of the process stream.
void labels_note_event(struct trace_process *process, const struct trace_event *event);

#endif
