// Function-local statics. Compiled code reads a guard's first byte and calls these only if it is 0. Code that
// is not instrumented does so in a race that nothing records, so its calls must leave no mark.
#include "runtime/hooks/real.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/os/system.h"
#include "runtime/process/modules.h"

#include <linux/futex.h>
#include <stdlib.h>

// The bits are libstdc++'s.
enum { UNSET = 0, DONE = 1, PENDING = 1 << 8, AWAITED = 1 << 16 };

struct guard {
  uint32_t state;
  _Atomic int initialiser; // its thread id, while pending
};

#define IS_RECORDED modules_is_instrumented((uintptr_t)__builtin_return_address(0))

// Returns the state that it found.
static uint32_t arrive(struct guard *guard) {
  uint32_t seen = __atomic_load_n(&guard->state, __ATOMIC_ACQUIRE);
  while (!(seen & DONE) &&
         !__atomic_compare_exchange_n(&guard->state, &seen, seen ? PENDING | AWAITED : PENDING, true,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
  }
  return seen;
}

WRAPPER int __cxa_guard_acquire(struct guard *guard) {
  bool is_recorded = IS_RECORDED;
  int tid = (int)OS_CALL(gettid);
  for (;;) {
    uint32_t seen = is_recorded ? AS_ONE_WRITE(guard, arrive(guard)) : arrive(guard);
    if (seen == UNSET)
      guard->initialiser = tid;
    if (seen == UNSET || seen & DONE)
      return seen == UNSET;
    if (guard->initialiser == tid) {
      os_message("the initialiser of a static variable needs that variable");
      abort();
    }
    if (is_recorded)
      futex_wait(CALL___cxa_guard_acquire, &guard->state, PENDING | AWAITED);
    else
      OS_CALL(futex, &guard->state, FUTEX_WAIT, PENDING | AWAITED);
  }
}

static uint32_t exchange(struct guard *guard, uint32_t state) {
  guard->initialiser = 0;
  return __atomic_exchange_n(&guard->state, state, __ATOMIC_ACQ_REL);
}

static void finish(struct guard *guard, uint32_t state, bool is_recorded) {
  if ((is_recorded ? AS_ONE_WRITE(guard, exchange(guard, state)) : exchange(guard, state)) & AWAITED)
    OS_CALL(futex, &guard->state, FUTEX_WAKE, INT32_MAX);
}

WRAPPER void __cxa_guard_release(struct guard *guard) { finish(guard, DONE, IS_RECORDED); }
WRAPPER void __cxa_guard_abort(struct guard *guard) { finish(guard, UNSET, IS_RECORDED); }
