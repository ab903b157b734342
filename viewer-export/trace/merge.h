// Reads many streams in order of time. Ties go to the lower rank, then to the lower thread.
// A stream takes memory only between its first event and its last.
#ifndef PARTRACE_TRACE_MERGE_H
#define PARTRACE_TRACE_MERGE_H

#include "viewer-export/trace/cursor.h"
#include "viewer-export/trace/selection.h"

struct trace_filter {
  const struct selection *ranks;   // null for all
  const struct selection *threads; // null for all
  bool with_process_streams;
};

struct trace_merge;

// A null `filter` stands for every thread.
struct trace_merge *trace_merge_open(const struct trace *trace, const struct trace_filter *filter);
// Null at the end, and on failure, which sets `error`. The event lasts until the next call.
const struct trace_event *trace_merge_next(struct trace_merge *merge, GError **error);
void trace_merge_close(struct trace_merge *merge);

#endif
