// Memory that changes hands at barriers or under a lock is closed there, and then moves without handshakes.
// RUN: %pclang -O2 %s -o app && ./app orderly && partrace dump > events
// RUN: test $(grep -cw pthread_barrier_wait events) -gt 2000 && test $(grep -c 'handshakes=[1-9]' events) -lt 50
//
// A race on closed memory still replays.
// RUN: %replays -- ./app
#include "../Inputs/team.h"

enum { THREADS = 4, ROUNDS = 300, CELLS = 2048, BLOCK = 4096 };
// Arrays lie further apart than a miss ever guesses ahead, so that only their own use moves them.
enum { SPACING = 64 * 1024 };
static _Alignas(BLOCK) volatile unsigned rows[THREADS][SPACING];
static _Alignas(BLOCK) volatile unsigned guarded[SPACING];
static _Alignas(BLOCK) volatile unsigned hashes[THREADS][SPACING];
static pthread_barrier_t phase;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_racy;

static void race(int me, int round) {
  for (int i = round % 7; is_racy && i < CELLS; i += 211) {
    mix(&hashes[me][0], rows[(me + round) % THREADS][i]);
    mix(round % 3 ? &guarded[i] : &rows[(me + i) % THREADS][i], me);
  }
}

static void work(int me) {
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < CELLS; i += 16)
      mix(&rows[me][i], round);
    race(me, round);
    pthread_barrier_wait(&phase);
    for (int i = 0; i < THREADS * CELLS; i += 16)
      mix(&hashes[me][0], rows[i / CELLS][i % CELLS]);
    pthread_mutex_lock(&lock);
    mix(&guarded[0], me);
    pthread_mutex_unlock(&lock);
    race(me, round);
    pthread_barrier_wait(&phase);
  }
}

int main(int count, char **arguments) {
  (void)arguments;
  is_racy = count == 1;
  pthread_barrier_init(&phase, NULL, THREADS);
  run_team(THREADS, work);
  printf("%08x %08x %08x\n", hashes[0][0], hashes[THREADS - 1][0], guarded[0]);
}
