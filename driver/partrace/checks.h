// What `partrace check` runs. Each check defines one `struct check` and has a line in checks.def.
#ifndef PARTRACE_DRIVER_CHECKS_H
#define PARTRACE_DRIVER_CHECKS_H

#include "viewer-export/findings/findings.h"

struct remote_loans;
struct specification;

struct check_request {
  struct trace *trace;
  uint32_t kinds;                            // the wanted ones; findings of others are dropped afterwards
  bool may_replay;                           // false under --no-replay
  const char *launcher;                      // for a replay; may be null
  const struct specification *specification; // may be null
  bool is_by_name;                           // --only named the kinds
  struct remote_loans *loans;                // what the trace's check leaves to the replay
};

struct check {
  uint32_t kinds; // that it can find; it runs if one of them is wanted
  // Adds findings, and calls findings_skip for whatever it could not look for. Sets `error` only if the trace
  // cannot be read, or the spec file is wrong.
  void (*run)(const struct check_request *request, struct findings *findings, GError **error);
};

#define CHECK(name) extern const struct check name##_check;
#include "driver/partrace/checks.def"
#undef CHECK

#endif
