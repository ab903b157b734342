// Drafts a spec file that a run passes.
#ifndef PARTRACE_SPEC_DRAFT_DRAFT_H
#define PARTRACE_SPEC_DRAFT_DRAFT_H

#include "viewer-export/spec/run/run.h"

// Null on failure, and without an error if the trace has nothing to name. The caller frees the text.
char *draft_write(const struct trace *trace, GError **error);

// The sections. Each appends to `text`. `errors` takes the entries of that section.
// `queues` takes further events, for what look like queues between threads.
bool draft_events(const struct trace *trace, GString *text, GString *queues, GString *errors, GError **error);
// Replaces the run's topology.
bool draft_topology(struct run *run, GString *text, GError **error);
void draft_loops(const struct run *run, GString *text);
bool draft_message_errors(const struct run *run, GString *errors, GError **error);

void draft_append_error(GString *errors, const char *name, const char *table, const char *condition);
// In YAML's double quotes, unless it needs none.
void draft_append_text(GString *out, const char *text);

#endif
