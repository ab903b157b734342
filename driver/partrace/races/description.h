// Turns a rank's report of races into findings.
#ifndef PARTRACE_DRIVER_RACES_DESCRIPTION_H
#define PARTRACE_DRIVER_RACES_DESCRIPTION_H

#include "runtime/log/race_report.h"
#include "viewer-export/checks/remote_loans.h"

// What a rank has lent to one-sided calls.
struct lent {
  const struct remote_loans *loans;
  const struct remote_plan *plan; // may be null
  size_t plan_size;
};

void description_add_races(const struct trace_process *process, const struct race_report *report,
                           struct lent lent, struct findings *findings);

#endif
