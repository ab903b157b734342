// Finds an offset and a drift for each clock that put it in the middle of what the samples allow.
#ifndef PARTRACE_CLOCKS_FIT_H
#define PARTRACE_CLOCKS_FIT_H

#include "viewer-export/model/clocks/samples.h"

// What is to be added to a clock: at place 0.5, and how much more at 1 than at 0.
struct line {
  double middle;
  double rise;
};

// One for each clock; the caller frees them. The first clock of each group stays, and samples between groups
// do not count. With a `scale` of 0, what the samples leave open stays near the wall clock. Otherwise it
// stays near the corrections so far, and slack of more than about `scale` nanoseconds is not sought.
struct line *fit_lines(const struct trace *trace, const GArray *samples, double scale);

#endif
