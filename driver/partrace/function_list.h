// The lists of functions that `ctl` and `replay --functions` take.
#ifndef PARTRACE_DRIVER_FUNCTION_LIST_H
#define PARTRACE_DRIVER_FUNCTION_LIST_H

#include "viewer-export/trace/trace.h"

// Exits with STATUS_USAGE if the list is malformed, and warns of each glob that matches no function.
void function_list_check(const struct trace *trace, const char *option, const char *globs);

#endif
