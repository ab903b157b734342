// Keeps a large trace's corrections in its folder, since finding them takes several readings.
#ifndef PARTRACE_CLOCKS_CACHE_H
#define PARTRACE_CLOCKS_CACHE_H

#include "viewer-export/trace/trace.h"

// False, and changes nothing, unless the file was made for these very logs.
bool cache_load(const struct trace *trace);
// Does nothing if the trace is small, or cannot be written to.
void cache_store(const struct trace *trace);

#endif
