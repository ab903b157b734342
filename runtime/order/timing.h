// Function timing. Its events do not move a thread's position, and replay skips them.
#ifndef PARTRACE_ORDER_TIMING_H
#define PARTRACE_ORDER_TIMING_H

#include "runtime/order/thread.h"

// Leaves every timed function whose frame is at or below this one.
void timing_leave_frames(struct thread *self, uint64_t frame);

#endif
