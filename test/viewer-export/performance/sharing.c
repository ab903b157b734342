// report names contended variables, and tells false sharing from true.
// The threads take turns in code that is not checked, so that each turn needs a transfer.
// RUN: %pclang -g -O2 %s -o app && ./app
// RUN: partrace report --only variables | FileCheck %s
// CHECK: Contended variables
#include <pthread.h>
#include <sched.h>
#include <stdint.h>

enum { ROUNDS = 40, PAGE = 4096 };
// CHECK-DAG: false sharing {{.*}} tallies[{{[01]}}].hits {{.*}}sharing.c:[[#@LINE+4]] {{.*}} work at
static _Alignas(PAGE) volatile struct {
  long misses;
  long hits;
} tallies[PAGE / 16];
// CHECK-DAG: true sharing {{.*}} sums[0] {{.*}}sharing.c:[[#@LINE+1]] {{.*}} work at
static _Alignas(PAGE) volatile long sums[PAGE / sizeof(long)];
static volatile long turn;

__attribute__((noinline, disable_sanitizer_instrumentation)) static void pass_turn(intptr_t me) {
  turn++;
  while (me >= 0 && turn % 2 != me)
    sched_yield();
}

__attribute__((noinline, disable_sanitizer_instrumentation)) static void await_first_turn(intptr_t me) {
  while (turn != me)
    sched_yield();
}

static void *work(void *number) {
  intptr_t me = (intptr_t)number;
  await_first_turn(me);
  for (int round = 1; round <= 2 * ROUNDS; round++) {
    if (round <= ROUNDS)
      tallies[me].hits++;
    else
      sums[0]++;
    pass_turn(round < 2 * ROUNDS ? me : -1);
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, work, (void *)1);
  work(0);
  pthread_join(other, NULL);
}
