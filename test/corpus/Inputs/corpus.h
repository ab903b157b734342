// The prefix of every program of the corpus.
#ifndef CORPUS_H
#define CORPUS_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

// The optimiser cannot drop what is computed for this, nor see through it.
static inline long use(long value) {
  volatile long kept = value;
  return kept;
}

// Runs both at once.
static inline void together(void *(*first)(void *), void *(*second)(void *)) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, first, NULL);
  pthread_create(&threads[1], NULL, second, &threads[0]);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

#endif
