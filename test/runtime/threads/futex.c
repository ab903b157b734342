// A lock made of raw futexes, and the other numbers that programs pass to syscall().
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: count 1200 order
// CHECK: tid is pid 1 mask 1 time
// RUN: ./app unknown 2>&1 | FileCheck %s --check-prefix=WARNING
// WARNING: warning: syscall(36) is not replayable
// WARNING: warning: a futex operation in which the kernel writes
#define _GNU_SOURCE
#include "../Inputs/team.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic int word;
static volatile unsigned order, count;

// As in programs that are older than these functions.
pid_t gettid(void) { return (pid_t)syscall(SYS_gettid); }
int sched_yield(void) { return (int)syscall(SYS_sched_yield); }

static void see_result(long result) { mix(&order, result < 0 ? errno : result); }

static void work(int number) {
  for (int round = 0; round < 300; round++) {
    while (atomic_exchange(&word, 1))
      see_result(
          syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, number ? NULL : &(struct timespec){0, 1000}));
    count++;
    if (round % 16 == 0)
      sched_yield();
    word = 0;
    see_result(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
  }
  mix(&order, gettid());
}

int main(int argument_count, char **arguments) {
  (void)arguments;
  if (argument_count > 1) {
    syscall(SYS_getitimer, 0, (long[4]){0});
    return (int)syscall(SYS_futex, &word, FUTEX_TRYLOCK_PI);
  }
  run_team(4, work);
  printf("count %u order %08x\n", count, order);
  unsigned long entropy = 0;
  cpu_set_t cpus = {0};
  struct timespec now;
  syscall(SYS_getrandom, &entropy, sizeof entropy, 0);
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  long mask_size = syscall(SYS_sched_getaffinity, 0, sizeof cpus, &cpus);
  printf("tid is pid %d mask %d time %ld entropy %lx cores %d\n", syscall(SYS_gettid) == getpid(),
         mask_size > 0, now.tv_nsec, entropy, CPU_COUNT(&cpus));
}
