// Signals that end the process.
#ifndef PARTRACE_SIGNALS_FATAL_H
#define PARTRACE_SIGNALS_FATAL_H

#include "runtime/order/thread.h"

#include <signal.h>

// A position beyond any that the thread has reached. A fault hides the real one in a register.
uint64_t fatal_tick_bound(const struct thread *self);

// A handler runs for this fault. If the process then ends, the backtrace starts at the fault.
void fatal_remember_fault(const siginfo_t *info, const ucontext_t *context);

// Closes the log or finishes the replay. The signal is then pending, with its default action.
// `context` is null unless this thread's own fault or abort is the cause.
void fatal_end_process(const siginfo_t *info, const ucontext_t *context);

// Returns unless the thread faulted while walking its broken stack.
void fatal_escape_from_unwinder(void);

#endif
