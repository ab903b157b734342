// Starts a few threads together, and gives them an order-dependent hash.
#ifndef TEAM_H
#define TEAM_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { MAX_TEAM = 300 };

static inline void mix(volatile unsigned *hash, unsigned long value) { *hash = *hash * 31 + (unsigned)value; }

static inline struct timespec after(clockid_t clock, long nanoseconds) {
  struct timespec time;
  clock_gettime(clock, &time);
  time.tv_sec += (time.tv_nsec + nanoseconds) / 1000000000;
  time.tv_nsec = (time.tv_nsec + nanoseconds) % 1000000000;
  return time;
}

static inline void dawdle(int steps) {
  for (volatile int i = 0; i < steps; i++) {
  }
}

static pthread_barrier_t team_start;
static void (*team_work)(int);

static inline void *team_member(void *number) {
  pthread_barrier_wait(&team_start);
  team_work((int)(intptr_t)number);
  return NULL;
}

static inline void run_team(int size, void (*work)(int)) {
  pthread_t members[MAX_TEAM];
  team_work = work;
  pthread_barrier_init(&team_start, NULL, size);
  for (intptr_t i = 0; i < size; i++)
    pthread_create(&members[i], NULL, team_member, (void *)i);
  for (int i = 0; i < size; i++)
    pthread_join(members[i], NULL);
  pthread_barrier_destroy(&team_start);
}

#endif
