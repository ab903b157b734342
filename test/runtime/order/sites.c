// A site runs once in a tick: in recursion, and in copies whose pieces race.
// RUN: %pclang -O0 %s -o app && %replays -- ./app
// RUN: %pclang -O2 %s -o app && %replays -- ./app
#include "../Inputs/team.h"

#include <string.h>

enum { SIZE = 50000 };
static volatile unsigned shared;
static char blocks[2][SIZE];
static unsigned seen[4];

__attribute__((noinline)) static void unwind(int depth) {
  if (depth)
    unwind(depth - 1);
  shared = shared * 3 + depth;
}

static void work(int me) {
  for (int i = 0; i < 300; i++) {
    unwind(20);
    memset(blocks[me % 2] + me, me + i, SIZE - 100);
    memmove(blocks[i % 2] + 3, blocks[me % 2] + 70, SIZE - 70 - i);
    for (int at = 0; at < SIZE; at += 997)
      mix(&seen[me], blocks[i % 2][at]);
  }
}

int main(void) {
  run_team(4, work);
  printf("%08x %08x %08x %08x %08x\n", shared, seen[0], seen[1], seen[2], seen[3]);
}
