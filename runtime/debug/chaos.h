// chaos=SEED: makes a recording take schedules that plain runs seldom do. It only holds threads back, and
// only where the kernel could, so every such schedule is one that the program can have.
//
// Threads have priorities, and one waits while a higher one can run, but no longer than the starvation
// interval. At a change point it drops below all others, and may also sleep. The n-th visit of a site is a
// change point with a chance that falls as 1/n, so cold code gets as many as hot code.
#ifndef PARTRACE_DEBUG_CHAOS_H
#define PARTRACE_DEBUG_CHAOS_H

#include "runtime/order/thread.h"

// Only ever true while recording.
extern RUNTIME_DATA bool chaos_is_on;

void chaos_start(const char *seed, uint32_t rank);

// The thread is at a call or an access, which `place` stands for. If true, it must park and call chaos_wait.
// Switches between the thread's own map and one that shows it every access.
bool chaos_visit(struct thread *self, uintptr_t place);
void chaos_wait(struct thread *self);

// For a parked thread that will take one of several messages. Now and then gives more of them time to arrive.
void chaos_await_rivals(void);
// A random number below `count`.
uint32_t chaos_pick(uint32_t count);

#endif
