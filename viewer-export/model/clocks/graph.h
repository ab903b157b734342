// The clocks as a directed graph, with an edge for each pair that has samples.
#ifndef PARTRACE_CLOCKS_GRAPH_H
#define PARTRACE_CLOCKS_GRAPH_H

#include "viewer-export/model/clocks/samples.h"

// By clock: its group. Clocks of one group bound each other from both sides, and samples between groups lead
// to a higher one. The caller frees it.
uint32_t *graph_find_groups(const GArray *samples, uint32_t clock_count);

// Sets each clock's bound.
void graph_estimate_bounds(const struct trace *trace, const GArray *samples);

#endif
