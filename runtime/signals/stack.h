// Alternate signal stacks. The kernel always has one for a recorded thread, so that a stack overflow can be
// logged: the program's if that has room for the runtime too, and otherwise the runtime's.
#ifndef PARTRACE_SIGNALS_STACK_H
#define PARTRACE_SIGNALS_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

void stack_install(void *memory, size_t size);

// Where a handler's frames should begin: on the alternate stack if the action and the thread ask for that,
// and otherwise so far below the caller that the place is free in replay too.
uintptr_t stack_choose(const struct sigaction *action);
void stack_call_handler(const struct sigaction *action, siginfo_t *info, void *context, uintptr_t top);

#endif
