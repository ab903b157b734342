// Futexes, and the atomic operations and the lock that wrappers build on them. These work on the program's
// memory as compiled code does, so only a change of thread is logged. Use them outside hooks.
#ifndef PARTRACE_HOOKS_THREADS_FUTEX_H
#define PARTRACE_HOOKS_THREADS_FUTEX_H

#include "runtime/log/calls.h"
#include "runtime/order/access.h"

// The system call with its six arguments. Gives the result, or minus the error number.
long futex_call(const long arguments[6]);

// `call` names the wait in the trace.
void futex_wait(enum call_id call, uint32_t *word, uint32_t expected);
void futex_wake_all(uint32_t *word);

struct access futex_claim(const void *object, size_t size);

// Evaluates `expression`, which must be short and must not block, as one checked write of `*pointer`.
#define AS_ONE_WRITE(pointer, expression)                                                                    \
  (__extension__({                                                                                           \
    __attribute__((cleanup(access_end))) struct access claim = futex_claim(pointer, sizeof *(pointer));      \
    expression;                                                                                              \
  }))

// Has a line to itself, so that nothing else moves it between threads.
struct futex_lock {
  _Alignas(PARTRACE_LINE_SIZE) uint32_t word;
};

void futex_lock_acquire(struct futex_lock *lock);
void futex_lock_release(struct futex_lock *lock);

#endif
