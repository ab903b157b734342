// Compares a replayed call with the thread's next event. None of these return on a difference.
#ifndef PARTRACE_HOOKS_EXPECT_H
#define PARTRACE_HOOKS_EXPECT_H

#include "runtime/hooks/hook.h"

// Also waits for the step's edges. The event is not consumed.
void expect_step(struct hook *hook, enum event_kind kind);
void expect_detail(struct hook *hook, enum event_kind kind, void *fields);
// Copies the recorded bytes to `data`.
void expect_data(struct hook *hook, struct bytes recorded, void *data, size_t size);

// Cancels the thread if the recording was cancelled here.
void expect_cancellation(struct hook *hook);

#endif
