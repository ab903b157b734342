// Two workers race on a counter. Then the program ends as its argument says: crash, deadlock, spin or well.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 20000 };

volatile long counter;
volatile int stage;
volatile int flag;
int *volatile nowhere;
int calls;
static const char *ending;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t barrier;

// For the debugger to call. It changes all that a replay depends on.
int meddle(const char *text) {
  pthread_mutex_lock(&locks[0]);
  counter += 1000;
  printf("%s %p %d", text, malloc(24), getpid());
  pthread_mutex_unlock(&locks[0]);
  return ++calls + 40;
}

int is_even(long number) { return number % 2 == 0; }

__attribute__((noinline)) void finish(long id) {
  if (id == 1)
    stage = 7; // the worker's write
  pthread_barrier_wait(&barrier);
  if (strcmp(ending, "deadlock") == 0) {
    pthread_mutex_lock(&locks[id]);
    pthread_barrier_wait(&barrier);
    if (id == 0)
      alarm(1);
    pthread_mutex_lock(&locks[1 - id]); // deadlocks
  }
  if (strcmp(ending, "crash") == 0 && id == 1) {
    usleep(100 * 1000);
    *nowhere = 1; // crashes
  }
  if (strcmp(ending, "crash") == 0)
    while (!flag) { // spins
    }
}

static void *work(void *argument) {
  long id = (long)argument;
  pthread_barrier_wait(&barrier);
  for (int round = 0; round < ROUNDS; round++) {
    counter = counter * 3 % 1000003 + id; // races
    if (round % 1000 == 0)
      sched_yield();
  }
  finish(id);
  return NULL;
}

__attribute__((noinline)) void report(const long *block) {
  long total = counter;
  total += *block;
  printf("result %ld %p %p\n", total, (void *)block, (void *)&total);
  fflush(stdout);
}

int main(int count, char **arguments) {
  ending = count > 1 ? arguments[1] : "well";
  long *block = malloc(sizeof *block);
  *block = getpid();
  stage = 1; // main's first write
  puts("started");
  fflush(stdout);
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_t threads[2];
  for (long id = 0; id < 2; id++)
    pthread_create(&threads[id], NULL, work, (void *)id);
  for (int id = 0; id < 2; id++)
    pthread_join(threads[id], NULL);
  report(block);
  for (int step = 0; step < 5; step++)
    stage = 10 + step; // main's loop
  puts("finished");
  return 3;
}
