// Tells whether other processes may reach a lock or a futex.
#ifndef PARTRACE_HOOKS_PROCESS_SHARED_H
#define PARTRACE_HOOKS_PROCESS_SHARED_H

#include <stdbool.h>

// True if the object is sure to lie in memory of this process alone.
bool process_shared_is_private(const volatile void *object);

#endif
