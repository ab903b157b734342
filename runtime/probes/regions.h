// A thread's open regions: those of <partrace.h>, and the activities of a model. They nest in the log even
// where the two kinds cross in the program.
#ifndef PARTRACE_PROBES_REGIONS_H
#define PARTRACE_PROBES_REGIONS_H

#include "runtime/order/thread.h"

// For the thread's summary: repeats the regions that began at this depth of timed functions, or at a greater
// one that has been left since.
void regions_add_to_summary(struct thread *self, uint32_t timed_depth, uint64_t time);
// In a forked child, whose log has none of them.
void regions_forget(void);

#endif
