// info charges what recording cost to source lines, and tells false sharing from true.
// The threads take turns in code that is not checked, so that each turn needs a transfer.
// RUN: %pclang -O2 %s -o app
// RUN: ./app && partrace info --all | FileCheck %s
// RUN: partrace info --all --json | %python -c 'import json, sys; \
// RUN:   print(*((c["site"]["line"], c["events"]) for c in json.load(sys.stdin)["costs"]))' \
// RUN:   | FileCheck %s --check-prefix=JSON
// CHECK: Costliest lines to record
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>

enum { ROUNDS = 100, PAGE = 4096 };
static _Alignas(PAGE) volatile long own[PAGE / sizeof(long)];
static _Alignas(PAGE) volatile long common[PAGE / sizeof(long)];
static volatile long turn;

__attribute__((noinline, disable_sanitizer_instrumentation)) static void pass_turn(intptr_t me,
                                                                                   int has_turn) {
  if (has_turn)
    turn++;
  while (me >= 0 && turn % 2 != me)
    sched_yield();
}

static void *work(void *number) {
  intptr_t me = (intptr_t)number;
  for (int round = 0; round < 2 * ROUNDS; round++) {
    pass_turn(me, round);
    if (round < ROUNDS)
      // CHECK-DAG: work at {{.*}}costs.c:[[#@LINE+1]] (false sharing?){{$}}
      own[me] = round;
    else
      // CHECK-DAG: work at {{.*}}costs.c:[[#@LINE+1]]{{$}}
      common[0]++;
  }
  pass_turn(-1, 1);
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, work, (void *)1);
  work(0);
  pthread_join(other, NULL);
  struct timespec now;
  // JSON: ([[#@LINE+2]], 500{{.}})
  for (volatile int i = 0; i < 5000; i++)
    clock_gettime(CLOCK_MONOTONIC, &now);
}
