// Where a replayed thread waits although its script goes on: at the goal that the steering file gives it, and
// under a debugger before its crash. It runs on from there as far as the edges of other threads need.
#ifndef PARTRACE_REPLAY_GATE_H
#define PARTRACE_REPLAY_GATE_H

#include "runtime/order/thread.h"

// For a parked thread of a steered replay.
void gate_pass(struct thread *self);

// Whether another thread, which may itself go on, waits for this parked one.
bool gate_is_needed(struct thread *self);
// Sleeps briefly, or until the thread is needed.
void gate_rest(struct thread *self);

#endif
