// Tells the iterations of a static schedule apart. Compiled code marks them only in its polls, so for a while
// every tick is made to poll. That changes no position.
#ifndef PARTRACE_RACES_ITERATIONS_H
#define PARTRACE_RACES_ITERATIONS_H

#include "runtime/races/checker.h"

// At the start and the end of the running scope's loop.
void iterations_follow(struct checker *self);
void iterations_stop(struct checker *self);

// After the thread's limit has been set, or its scope has changed.
void iterations_arm(struct checker *self);
// An observer's on_quick_poll.
bool iterations_poll(uint64_t tick, bool begins_iteration);

#endif
