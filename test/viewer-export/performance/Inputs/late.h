// Makes one thread or rank late. It waits until the other has said that it is about to wait, and then so long
// that the other is surely doing so.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNCHECKED __attribute__((noinline, disable_sanitizer_instrumentation))

UNCHECKED static void await_stage(const volatile int *stage, int wanted) {
  while (*stage < wanted)
    usleep(1000);
}

UNCHECKED static void announce(volatile int *stage, int reached) { *stage = reached; }

// For ranks.
static inline volatile int *share_stage(void) {
  int file = open("stage", O_RDWR | O_CREAT, 0600);
  ftruncate(file, sizeof(int));
  return (volatile int *)mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

// For a thread that is about to wait.
__attribute__((noinline)) static void off_path(void) { usleep(1); }

// Each use defines a function, which the critical path then has to name.
#define DEFINE_LATE(name)                                                                                    \
  __attribute__((noinline)) static void name(const volatile int *stage, int wanted) {                        \
    await_stage(stage, wanted);                                                                              \
    usleep(200000);                                                                                          \
  }
