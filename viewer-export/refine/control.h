// Changes which functions a running job times, through the control file in its trace folder. That reaches
// every rank that writes to the folder, on any host.
#ifndef PARTRACE_REFINE_CONTROL_H
#define PARTRACE_REFINE_CONTROL_H

#include "runtime/log/control.h"
#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

struct control_rule {
  enum control_action action;
  char *globs;
};

// Ranks with one choice. Without rules, each function is timed until it proves short and frequent.
struct control_choice {
  struct selection *ranks;
  GArray *rules;   // of struct control_rule; later ones override earlier ones, and none is a reset
  bool is_pending; // the ranks are recording, and have yet to confirm a request
};

// Appends the rules as one request to these ranks; null stands for all. The globs must pass globs_find_flaw.
bool control_request(const struct trace *trace, const struct selection *ranks,
                     const struct control_rule *rules, size_t count, GError **error);

// What the ranks had confirmed when the trace was opened, as `struct control_choice`. Null on failure.
GArray *control_read(const struct trace *trace, GError **error);

#endif
