// Turns a rank's report of races into findings.
#ifndef PARTRACE_DRIVER_RACES_DESCRIPTION_H
#define PARTRACE_DRIVER_RACES_DESCRIPTION_H

#include "runtime/log/race_report.h"
#include "viewer-export/findings/findings.h"

void description_add_races(const struct trace_process *process, const struct race_report *report,
                           struct findings *findings);

#endif
