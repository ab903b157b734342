// More threads than cores, and than bits in a set of sharers; later teams inherit the lanes of dead ones.
// RUN: %pclang -O2 %s -o app && %replays --records 2 -- ./app
// RUN: partrace dump replays-1/trace-1 > events
// RUN: test "$(grep -c ' thread_start ' events)" = 521
// RUN: test "$(grep ' thread_start ' events | grep -o 'lane=[0-9]*' | sort -u | wc -l)" = 261
#include "../Inputs/team.h"

static volatile unsigned table[1024], total;

static void work(int me) {
  unsigned hash = me;
  for (int i = 0; i < 200; i++) {
    hash = hash * 33 + table[(hash >> 8) % 1024];
    if (i % 50 == 0)
      table[hash % 1024] = hash;
  }
  mix(&total, hash);
}

int main(void) {
  run_team(260, work);
  run_team(260, work);
  printf("%08x\n", total);
}
