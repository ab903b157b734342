// Fits the clocks with a line each, and where a drift changed during the run, with a curve.
#ifndef PARTRACE_CLOCKS_CURVE_H
#define PARTRACE_CLOCKS_CURVE_H

#include "viewer-export/model/clocks/samples.h"

// Adds to `adjustments`. Samples between groups may stay violated.
void curve_fit(const struct trace *trace, const GArray *samples, adjustment *adjustments);

#endif
