// Load balance and communication efficiency.
#ifndef PARTRACE_PERFORMANCE_EFFICIENCY_H
#define PARTRACE_PERFORMANCE_EFFICIENCY_H

#include "viewer-export/analysis/performance/performance.h"

// Works out the duration, the sums of activities and both efficiencies from the threads' times.
void efficiency_measure(struct performance *performance);

#endif
