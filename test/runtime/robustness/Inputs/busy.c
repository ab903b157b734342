// Fills a log with megabytes of clock readings. Recorded or not, it prints the same sum and exits with 3.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 3, BATCHES = 500, READINGS = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long sum;

static void *work(void *unused) {
  for (int batch = 0; batch < BATCHES; batch++) {
    struct timespec now;
    for (int i = 0; i < READINGS; i++)
      clock_gettime(CLOCK_MONOTONIC, &now);
    pthread_mutex_lock(&lock);
    sum += READINGS;
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("sum %ld\n", sum);
  return 3;
}
