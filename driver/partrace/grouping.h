// Groups a job's processes by texts that describe them, so that what they have in common is said once.
#ifndef PARTRACE_DRIVER_GROUPING_H
#define PARTRACE_DRIVER_GROUPING_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

// The processes that share a text.
struct group {
  char *text;
  struct selection *ranks;
  const struct trace_process *first;
  const struct trace_process *last;
  uint32_t process_count;
  uint64_t thread_count;
  uint64_t event_count;
};

struct grouping;

// Calls grouping_add for each of the process's texts.
typedef void group_process(struct grouping *grouping, const struct trace_process *process);

// Takes the text over.
void grouping_add(struct grouping *grouping, const struct trace_process *process, GString *text);
// An array of `struct group *`, in order of appearance.
GPtrArray *grouping_make(const struct trace *trace, group_process *add);

#endif
