// What the address of a lock, condition, semaphore or barrier says about it.
#ifndef PARTRACE_ANALYSIS_OBJECTS_H
#define PARTRACE_ANALYSIS_OBJECTS_H

#include "viewer-export/trace/trace.h"

// True for the heap, static variables and stacks. The log does not say which other mappings are shared.
bool objects_is_private(const struct trace_process *process, uint64_t address);

// The names found so far, for all processes of a trace.
struct object_names;
struct object_names *objects_new_names(void);
void objects_free_names(struct object_names *names);
// Like "accounts[1].lock" for a static variable, and else the address. It lasts as long as `names`.
const char *objects_name(struct object_names *names, const struct trace_process *process, uint64_t address);

#endif
