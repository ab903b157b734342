// The first and last events of a recorded thread.
#ifndef PARTRACE_HOOKS_THREADS_LIFE_H
#define PARTRACE_HOOKS_THREADS_LIFE_H

#include "runtime/order/thread.h"

// Starts recording or replaying the main thread.
void life_start_main_thread(void);

// A creator counts its child before it starts it, and takes that back if it cannot.
void life_count_threads(int change);
// The calling thread begins in its lane. It ends by itself, after its destructors.
void life_begin(struct thread *self);
// The same for the only thread of a forked child.
void life_begin_alone(struct thread *self);
// The calling thread is about to unwind by its own wish.
void life_note_exit(void);

// Whether a handle without a lane is that of a recorded thread that is gone. Using one is a common mistake,
// which the C library forgives because it keeps old stacks; ours are unmapped.
bool life_is_over(pthread_t handle, const struct thread *lane);

#endif
