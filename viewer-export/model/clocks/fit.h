// Finds an offset and a drift for each clock that put it in the middle of what the samples allow.
#ifndef PARTRACE_CLOCKS_FIT_H
#define PARTRACE_CLOCKS_FIT_H

#include "viewer-export/model/clocks/samples.h"

// Adds them to `adjustments`. The first clock of each group stays, and samples between groups do not count.
void fit_lines(const struct trace *trace, const GArray *samples, const uint32_t *groups,
               adjustment *adjustments);

#endif
