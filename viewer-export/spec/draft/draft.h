// Drafts a spec file that a run passes.
#ifndef PARTRACE_SPEC_DRAFT_DRAFT_H
#define PARTRACE_SPEC_DRAFT_DRAFT_H

#include "viewer-export/spec/run/run.h"

// Null on failure, and without an error if the trace has nothing to name. The caller frees the text.
char *draft_write(const struct trace *trace, GError **error);

// The sections. Each appends to `text`. The first also gives the `errors` section, if one is needed.
bool draft_events(const struct trace *trace, GString *text, GString *errors, GError **error);
// Replaces the run's topology.
bool draft_topology(struct run *run, GString *text, GError **error);
void draft_loops(const struct run *run, GString *text);

// In YAML's double quotes, unless it needs none.
void draft_append_text(GString *out, const char *text);

#endif
