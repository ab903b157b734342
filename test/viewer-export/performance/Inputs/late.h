// Makes one thread or rank late. It waits until the other has said that it is about to wait, and then so long
// that the other is surely doing so.
#include <time.h>

#define UNCHECKED __attribute__((noinline, disable_sanitizer_instrumentation))

UNCHECKED static void await_stage(const volatile int *stage, int wanted) {
  while (*stage < wanted)
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

UNCHECKED static void announce(volatile int *stage, int reached) { *stage = reached; }

// Each use defines a function, which the critical path then has to name.
#define DEFINE_LATE(name)                                                                                    \
  __attribute__((noinline)) static void name(const volatile int *stage, int wanted) {                        \
    await_stage(stage, wanted);                                                                              \
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);                                               \
  }
