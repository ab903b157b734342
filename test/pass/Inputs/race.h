// Runs each of a test's steps on several threads at once and prints a hash of what the steps saw.
//
// A step should reach its shared data only in the way under test: if that way went unchecked, nothing would
// order the threads in a replay. With an argument the threads run one after another, which gives a fixed
// result to compare with a plain build's.
#ifndef TEST_RACE_H
#define TEST_RACE_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>

#ifndef RACE_ROUNDS
#define RACE_ROUNDS 1500
#endif
enum { RACE_THREADS = 3, RACE_ROUNDS_BETWEEN_YIELDS = RACE_ROUNDS / 6 };

typedef uint64_t (*race_step)(uint64_t seed);

struct racer {
  race_step step;
  pthread_barrier_t *start;
  uint64_t hash;
};

static inline void *race_thread(void *argument) {
  struct racer *racer = (struct racer *)argument;
  uint64_t hash = racer->hash;
  pthread_barrier_wait(racer->start);
  for (int round = 1; round <= RACE_ROUNDS; round++) {
    hash = (hash ^ racer->step(hash >> 16)) * 0x9e3779b97f4a7c15U + 1;
    if (round % RACE_ROUNDS_BETWEEN_YIELDS == 0)
      sched_yield();
  }
  racer->hash = hash;
  return NULL;
}

static inline void race(const char *name, race_step step, int is_serial) {
  pthread_barrier_t start;
  pthread_t threads[RACE_THREADS];
  struct racer racers[RACE_THREADS];
  pthread_barrier_init(&start, NULL, is_serial ? 1 : RACE_THREADS);
  for (int i = 0; i < RACE_THREADS; i++) {
    racers[i].step = step;
    racers[i].start = &start;
    racers[i].hash = 0x123456789abcdefU * (i + 1);
    pthread_create(&threads[i], NULL, race_thread, &racers[i]);
    if (is_serial)
      pthread_join(threads[i], NULL);
  }
  printf("%s", name);
  for (int i = 0; i < RACE_THREADS; i++) {
    if (!is_serial)
      pthread_join(threads[i], NULL);
    printf(" %016llx", (unsigned long long)racers[i].hash);
  }
  printf("\n");
  pthread_barrier_destroy(&start);
}

// For use in main, whose parameters it names.
#define RACE(step) ((void)argv, race(#step, step, argc > 1))

#endif
