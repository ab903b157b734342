// The main thread waits for two workers, which take turns at a hash.
#include <pthread.h>
#include <stdio.h>

enum { ROUNDS = 50 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long hash = 1;

static void mix(unsigned long value) { hash = hash * 31 + value; }

static void *work(void *value) {
  for (int round = 0; round < ROUNDS; round++) {
    pthread_mutex_lock(&lock);
    mix((unsigned long)value); // MIX
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

int main(void) {
  pthread_t workers[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&workers[i], NULL, work, &workers[i]);
  for (int i = 0; i < 2; i++)
    pthread_join(workers[i], NULL); // JOIN
  printf("%lu\n", hash);
}
