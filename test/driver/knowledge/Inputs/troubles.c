// Runs that each deserve one piece of advice; the argument names it.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static const char *trouble;

static void *run(void *is_second) {
  pthread_barrier_wait(&barrier);
  if (!strcmp(trouble, "crashed") && is_second)
    *(volatile int *)is_second = 0; // the crash
  if (!strcmp(trouble, "imbalanced"))
    usleep(is_second ? 1000000 : 1000);
  for (int round = 0; !strcmp(trouble, "contended") && round < 4; round++) {
    pthread_mutex_lock(&first);
    usleep(100000);
    pthread_mutex_unlock(&first);
  }
  if (!strcmp(trouble, "deadlocked")) {
    pthread_mutex_lock(is_second ? &first : &second);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(is_second ? &second : &first);
  }
  if (!strcmp(trouble, "hung"))
    pthread_mutex_lock(&first);
  for (volatile unsigned turns = 0; !strcmp(trouble, "busy") && is_second; turns++)
    continue;
  return NULL;
}

int main(int count, char **arguments) {
  trouble = arguments[count - 1];
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, run, (void *)8);
  pthread_create(&threads[1], NULL, run, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}
