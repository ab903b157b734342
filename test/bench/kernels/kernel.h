// What the kernels share. Each runs as `KERNEL THREADS PERCENT`, where PERCENT scales the length of the run,
// and prints a line that does not depend on the schedule.
#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 256 };

static int thread_count = 2;
static double percent = 100;
static pthread_barrier_t team_barrier;
static void (*team_body)(int me);

static inline void read_arguments(int count, char **arguments) {
  if (count > 1)
    thread_count = (int)strtol(arguments[1], NULL, 10);
  if (count > 2)
    percent = strtod(arguments[2], NULL);
  if (thread_count < 1 || thread_count > MAX_THREADS || !(percent > 0)) {
    fprintf(stderr, "usage: %s [THREADS [PERCENT]], with at most %d threads\n", arguments[0], MAX_THREADS);
    exit(2);
  }
}

static inline long scaled(long rounds) { return (long)((double)rounds * percent / 100 + 0.999); }

static inline void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    abort();
  return memory;
}

static inline uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 32);
}

static inline double next_fraction(uint64_t *state) { return next_random(state) / 4294967296.0; }

// Where a thread's share of `total` items starts.
static inline long share_start(long total, int me) { return total * me / thread_count; }

static inline void barrier(void) { pthread_barrier_wait(&team_barrier); }

static inline void *start_member(void *me) {
  team_body((int)(intptr_t)me);
  return NULL;
}

static inline void run_team(void (*body)(int me)) {
  pthread_t members[MAX_THREADS];
  int count = thread_count;
  team_body = body;
  pthread_barrier_init(&team_barrier, NULL, (unsigned)count);
  for (intptr_t me = 1; me < count; me++)
    pthread_create(&members[me], NULL, start_member, (void *)me);
  body(0);
  for (int me = 1; me < count; me++)
    pthread_join(members[me], NULL);
}

#endif
