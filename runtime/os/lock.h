// The runtime's own mutex: it spins briefly, then sleeps on a futex. A zeroed lock is free.
#ifndef PARTRACE_OS_LOCK_H
#define PARTRACE_OS_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
  _Atomic uint32_t state;
};

bool lock_try(struct lock *lock);
void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

// In a forked child: frees every lock.
void lock_forget_holders(void);

#endif
