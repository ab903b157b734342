// Tells a lock from an earlier one at its address, for the check of lock order.
#ifndef PARTRACE_HOOKS_LOCK_BIRTHS_H
#define PARTRACE_HOOKS_LOCK_BIRTHS_H

// May be called in any mode. It is no step, so a replay need not repeat it.
void lock_births_note(const volatile void *lock);

#endif
