// The records of a Paraver trace, keyed by time. They follow those of communicators.h.
#ifndef PARTRACE_EXPORT_PARAVER_RECORDS_H
#define PARTRACE_EXPORT_PARAVER_RECORDS_H

#include "viewer-export/export/parts.h"

// `totals.left_out` counts the counters' values that were rounded.
void paraver_records_encode(struct part *part);

#endif
