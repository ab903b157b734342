// 256 threads that are all alive at once race, replay, and are each in the trace.
//
// RUN: %pclang -O1 %s -o program
// RUN: ./program > recorded && partrace replay | cmp - recorded
// RUN: partrace info --json | %holds 'len(j["processes"][0]["threads"]) == 257' \
// RUN:   'max(t["start_ns"] for t in j["processes"][0]["threads"]) < min(t["end_ns"] for t in j["processes"][0]["threads"])'
// RUN: partrace info | grep 'and 241 more, which --all lists'
// RUN: partrace info --all | grep 'thread 256: .* created by thread 0'
// RUN: %eventually 'PARTRACE_OPTIONS=record=0 ./program | not cmp -s - recorded'
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { THREADS = 256, ROUNDS = 4 };

static pthread_barrier_t all_alive;
static volatile unsigned long hash;

static void *race(void *salt) {
  pthread_barrier_wait(&all_alive);
  for (int round = 0; round < ROUNDS; round++) {
    hash = hash * 31 + *(unsigned *)salt;
    sched_yield();
  }
  pthread_barrier_wait(&all_alive);
  return NULL;
}

int main(void) {
  static pthread_t threads[THREADS];
  static unsigned salts[THREADS];
  pthread_barrier_init(&all_alive, NULL, THREADS);
  for (unsigned i = 0; i < THREADS; i++) {
    salts[i] = i;
    pthread_create(&threads[i], NULL, race, &salts[i]);
  }
  for (unsigned i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("%016lx\n", hash);
}
