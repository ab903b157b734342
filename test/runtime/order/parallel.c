// Threads really record at the same time: they spin on each other, with no call that could hand over.
// Data that they do not share moves nowhere, however often they touch it.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: rounds 200
// RUN: partrace dump replays-1/trace-1 > events
// RUN: test "$(grep -c ' transfer ' events)" -ge 200
// RUN: test "$(grep -c ' transfer ' events)" -le 5000
#include "../Inputs/team.h"

static _Alignas(4096) volatile int turn;
static _Alignas(4096) volatile unsigned own[2][16384];

static void work(int me) {
  for (int round = 0; round < 100; round++) {
    while (turn % 2 != me)
      own[me][0]++;
    for (int i = 1; i < 16384; i++)
      own[me][i] += own[me][i - 1];
    turn++;
  }
}

int main(void) {
  run_team(2, work);
  printf("rounds %d hashes %08x %08x\n", turn, own[0][9], own[1][9]);
}
