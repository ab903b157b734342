// Usage: rounds COUNT [fail | abort | stay]
// Prints a line for each round of a race between threads. With `stay`, it then races on until it is killed.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 3 };

static volatile unsigned hash;

static void *race(void *salt) {
  for (int i = 1; i <= 200; i++) {
    hash = hash * 31 + *(unsigned *)salt;
    if (i % 50 == 0)
      sched_yield();
  }
  return NULL;
}

static unsigned play_round(void) {
  pthread_t threads[THREADS];
  unsigned salts[THREADS] = {1, 2, 3};
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, race, &salts[i]);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  return hash;
}

int main(int argc, char **argv) {
  const char *ending = argc > 2 ? argv[2] : "";
  for (int round = 1; round <= atoi(argv[1]); round++) {
    printf("round %d: %08x\n", round, play_round());
    fflush(stdout);
  }
  if (strcmp(ending, "abort") == 0)
    abort();
  while (strcmp(ending, "stay") == 0)
    play_round();
  return strcmp(ending, "fail") == 0 ? 3 : 0;
}
