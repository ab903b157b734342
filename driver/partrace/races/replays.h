// Replays a job with the runtime's race check, in a process of its own.
#ifndef PARTRACE_DRIVER_RACES_REPLAYS_H
#define PARTRACE_DRIVER_RACES_REPLAYS_H

#include "driver/partrace/replay/session.h"
#include "runtime/log/race_report.h"
#include "viewer-export/checks/remote_loans.h"

// The option of `partrace replay` that names the folder of the reports.
#define RACE_REPORTS_OPTION "race-reports"

struct race_replays {
  struct race_report **reports; // by the index of the process
  struct remote_plan **plans;   // likewise; null for a rank that lends nothing
  size_t *plan_sizes;
  char *failure; // why they did not reach the end; null if they did
};

// One replay finds the races. Where needed, a second settles its doubts and a last one collects stacks.
struct race_replays race_replays_run(const struct trace *trace, const char *launcher,
                                     const struct remote_loans *loans);
void race_replays_clear(struct race_replays *replays, const struct trace *trace);

// The side of `partrace replay`. Returns its status, which is 0 if it has reached the end.
int race_replays_serve(const struct session *session, const char *folder);

#endif
