// A thread's signals that wait for a point at which their handler can be recorded, and its signal stack.
// All of it is for the thread itself, with signals blocked.
#ifndef PARTRACE_SIGNALS_DEFERRED_H
#define PARTRACE_SIGNALS_DEFERRED_H

#include "runtime/order/thread.h"

#include <signal.h>

// Makes the thread poll. Since it may block before it does, a timer also reminds it.
void deferred_add(struct thread *self, const siginfo_t *info, ucontext_t *context);
// Has the reminder come again.
void deferred_remind(struct thread *self, ucontext_t *context);
// False if there is none. A signal that the thread has meanwhile blocked goes back to the kernel.
bool deferred_take(struct thread *self, unsigned long blocked, siginfo_t *info);

#endif
