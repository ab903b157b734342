#include "runtime/os/lock.h"

#include "runtime/os/system.h"

#include <linux/futex.h>

enum { SPINS = 100 };

// A lock is free if its state is below `held`, and contended if it is above. A fork raises the mark.
static uint32_t held = 1;

void lock_forget_holders(void) { held += 2; }

bool lock_try(struct lock *lock) {
  uint32_t state = atomic_load_explicit(&lock->state, memory_order_relaxed);
  return state < held && atomic_compare_exchange_strong(&lock->state, &state, held);
}

void lock_acquire(struct lock *lock) {
  for (int spin = 0; spin < SPINS; spin++) {
    if (lock_try(lock))
      return;
    __builtin_ia32_pause();
  }
  while (atomic_exchange(&lock->state, held + 1) >= held)
    OS_CALL(futex, &lock->state, FUTEX_WAIT_PRIVATE, held + 1, NULL);
}

void lock_release(struct lock *lock) {
  if (atomic_exchange(&lock->state, 0) > held)
    OS_CALL(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
