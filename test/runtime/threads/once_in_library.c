// The unwinder initialises itself through pthread_once. That is logged when a thread exits, but not inside
// the wrapper of pthread_cancel, which a replay reaches first because it does not sleep.
// RUN: %pclang -O1 %s -o program
// RUN: %replays -- ./program
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void *leave(void *result) {
  for (volatile int i = 0; i < 10 * 1000 * 1000; i++) {
  }
  pthread_exit(result);
}

static void *idle(void *unused) {
  pause();
  return unused;
}

int main(void) {
  pthread_t leaver, idler;
  pthread_create(&idler, NULL, idle, NULL);
  pthread_create(&leaver, NULL, leave, NULL);
  usleep(500 * 1000);
  pthread_cancel(idler);
  pthread_join(idler, NULL);
  pthread_join(leaver, NULL);
  printf("%ld\n", (long)clock());
}
