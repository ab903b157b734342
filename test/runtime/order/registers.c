// The slow paths keep errno and every vector register, although they compress the log.
// REQUIRES: avx2
// RUN: %pclang -O2 -mavx2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: damaged 0
#include "../Inputs/team.h"

#include <errno.h>

typedef long lanes __attribute__((vector_size(32)));
enum { STEPS = 60000 };
static volatile unsigned shared, progress[2];
static _Atomic int damaged;

static void work(int me) {
  lanes sum = {0};
  lanes step = {1, 2, 3, 4};
  errno = EDOM + me;
  for (unsigned i = 0; i < STEPS; i++) {
    __asm__ volatile("" : "+x"(sum), "+x"(step));
    sum += step;
    mix(&shared, me);
    // Keeps the two threads at each other's heels.
    for (progress[me] = i; i % 64 == 0 && progress[1 - me] < i;)
      mix(&shared, 2);
  }
  damaged += sum[0] != STEPS || sum[3] != 4L * STEPS || *(volatile int *)&errno != EDOM + me;
}

int main(void) {
  run_team(2, work);
  printf("damaged %d hash %08x\n", damaged, shared);
}
