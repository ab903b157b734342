// States are collected many times while threads run. An old access still races, and nothing else does.
// RUN: %pclang -O1 %s -o program && ./program
// RUN: %status 66 partrace check --only data-race | FileCheck %s
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 60000, CELLS = 5000 };

long early;
static volatile long own[THREADS][CELLS];
static volatile long table[CELLS];
static struct {
  _Alignas(64) atomic_int value;
} beats[THREADS];
static atomic_int finished;

static void *work(void *argument) {
  long me = (long)argument;
  if (me == 0)
    early = 1;
  for (int round = 0; round < ROUNDS; round++) {
    own[me][round % CELLS] += table[round * 7 % CELLS];
    atomic_store_explicit(&beats[me].value, round, memory_order_release);
  }
  // CHECK: write of 'early' races with an earlier write
  // CHECK: 1 error
  atomic_fetch_add_explicit(&finished, 1, memory_order_relaxed);
  if (me == 1) {
    while (atomic_load_explicit(&finished, memory_order_relaxed) < THREADS)
      usleep(1000);
    early = 2;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (long i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}
