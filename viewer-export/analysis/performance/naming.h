// Gives contended locks and memory the names of their variables.
#ifndef PARTRACE_PERFORMANCE_NAMING_H
#define PARTRACE_PERFORMANCE_NAMING_H

#include "viewer-export/analysis/performance/performance.h"

// Also joins the entries of one variable, and those of one cache line that have no name.
void naming_apply(struct performance *performance);

#endif
