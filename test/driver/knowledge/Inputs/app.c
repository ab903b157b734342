// The threaded program of the examples. With an argument it runs until it is killed.
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int solved;

__attribute__((noinline)) static void solve(void) {
  usleep(1000);
  pthread_mutex_lock(&lock);
  solved++;
  pthread_mutex_unlock(&lock);
}

static void *work(void *is_endless) {
  for (int round = 0; round < 3 || is_endless; round++) {
    solve();
    if (is_endless)
      usleep(100000);
  }
  return NULL;
}

int main(int count, char **arguments) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, work, arguments[count > 1 ? 1 : count]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}
