// Two threads that work in different lines of one block stop taking each other's lines on a guess.
// RUN: %pclang -O2 %s -o app && ./app apart && partrace dump > events
// RUN: test $(grep -cw pthread_barrier_wait events) -eq 82 && test $(grep -c 'handshakes=[1-9]' events) -lt 300
//
// Threads that keep writing their own words of one line take turns. No update is lost, and races replay.
// RUN: %replays -- ./app | FileCheck %s
// CHECK: 400000 400000
#include "../Inputs/team.h"

enum { THREADS = 2, ROUNDS = 40, STEPS = 10000, BUCKETS = 256 };
static _Alignas(4096) unsigned histograms[THREADS][BUCKETS];
static _Alignas(4096) volatile unsigned counts[THREADS];
static volatile unsigned hashes[THREADS];
static pthread_barrier_t phase;
static int is_close;

static void work(int me) {
  uint64_t seed = (uint64_t)me;
  const int shares_line = is_close;
  for (int round = 0; round < ROUNDS; round++) {
    for (int step = 0; step < STEPS; step++) {
      seed = seed * 6364136223846793005U + 1;
      histograms[me][seed >> 56]++;
      if (shares_line && ++counts[me] % 4096 == 0)
        mix(&hashes[me], counts[!me]);
    }
    pthread_barrier_wait(&phase);
  }
}

int main(int count, char **arguments) {
  (void)arguments;
  is_close = count == 1;
  pthread_barrier_init(&phase, NULL, THREADS);
  run_team(THREADS, work);
  printf("%u %u %08x %08x\n", counts[0], counts[1], hashes[0], hashes[1]);
}
