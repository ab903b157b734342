// Moves clocks no further than it takes for every sample to have some slack.
#ifndef PARTRACE_CLOCKS_REPAIR_H
#define PARTRACE_CLOCKS_REPAIR_H

#include "viewer-export/model/clocks/samples.h"

// Adds to `adjustments`, which the samples do not reflect yet, and then makes the samples reflect them.
void repair_order(GArray *samples, const uint32_t *groups, uint32_t clock_count, adjustment *adjustments);

#endif
