// The event kinds that a log describes, matched to this release's by name and type.
#ifndef PARTRACE_TRACE_SCHEMA_H
#define PARTRACE_TRACE_SCHEMA_H

#include "viewer-export/trace/store.h"

// Knows only the two kinds that describe the others.
GPtrArray *schema_new(void);
// Takes in a describe_event or describe_field.
bool schema_learn(const struct trace_event *event, GError **error);

// Adds the names of the kinds that the process's log describes. They live as long as the trace.
void schema_add_names(const struct trace_process *process, GPtrArray *names);

// By recorded number: one more than the kind that has exactly its fields, or than EVENT_KIND_COUNT.
const uint8_t *schema_list_native(const struct trace_process *process);

// Null if the kind was not described.
static inline struct trace_kind *schema_find(const GPtrArray *kinds, uint64_t number) {
  return number < kinds->len ? g_ptr_array_index(kinds, number) : NULL;
}

#endif
