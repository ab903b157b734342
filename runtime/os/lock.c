#include "runtime/os/lock.h"

#include "runtime/os/system.h"

#include <linux/futex.h>

enum { FREE, HELD, CONTENDED };
enum { SPINS = 100 };

bool lock_try(struct lock *lock) {
  uint32_t expected = FREE;
  return atomic_load_explicit(&lock->state, memory_order_relaxed) == FREE &&
         atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

void lock_acquire(struct lock *lock) {
  for (int spin = 0; spin < SPINS; spin++) {
    if (lock_try(lock))
      return;
    __builtin_ia32_pause();
  }
  while (atomic_exchange(&lock->state, CONTENDED) != FREE)
    os_futex_wait(&lock->state, CONTENDED, 0);
}

void lock_release(struct lock *lock) {
  if (atomic_exchange(&lock->state, FREE) == CONTENDED)
    OS_CALL(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
