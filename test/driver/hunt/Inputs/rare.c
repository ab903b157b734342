// Bugs that plain runs seldom hit; the argument names one. Each ends in abort or a crash, or hangs.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static volatile int stock = 1000;
static int setting = 1;
static int *volatile current = &setting;
static volatile int is_ready;

static void work(int rounds) {
  for (volatile int round = 0; round < rounds; round++) {
  }
}

// Checks under the lock, and acts under it again.
static void *take_locked(void *turn) {
  work(turn ? 3000000 : 0);
  for (;;) {
    pthread_mutex_lock(&first);
    int is_left = stock > 0;
    pthread_mutex_unlock(&first);
    if (!is_left)
      return NULL;
    pthread_mutex_lock(&first);
    if (--stock < 0)
      abort();
    pthread_mutex_unlock(&first);
  }
}

static void *use_or_clear(void *turn) {
  if (turn) {
    work(3000000);
    current = NULL;
  } else if (current) {
    is_ready = *current;
  }
  return NULL;
}

static void *prepare_or_use(void *turn) {
  if (!turn)
    is_ready = 1;
  else if (usleep(20000) == 0 && !is_ready)
    abort();
  return NULL;
}

static void *lock_both(void *turn) {
  work(turn ? 3000000 : 0);
  pthread_mutex_lock(turn ? &first : &second);
  pthread_mutex_lock(turn ? &second : &first);
  pthread_mutex_unlock(&first);
  pthread_mutex_unlock(&second);
  return NULL;
}

// No bug: a spin that starvation must not hang.
static void *hand_over(void *turn) {
  for (int round = turn != NULL; round < 20; round += 2) {
    while (__atomic_load_n(&is_ready, __ATOMIC_ACQUIRE) != round) {
    }
    if (stock-- != 1000 - round)
      abort();
    __atomic_store_n(&is_ready, round + 1, __ATOMIC_RELEASE);
  }
  return NULL;
}

int main(int count, char **arguments) {
  const char *name = arguments[count - 1];
  void *(*body)(void *) = !strcmp(name, "locked")     ? take_locked
                          : !strcmp(name, "pointer")  ? use_or_clear
                          : !strcmp(name, "order")    ? prepare_or_use
                          : !strcmp(name, "deadlock") ? lock_both
                                                      : hand_over;
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, body, NULL);
  pthread_create(&threads[1], NULL, body, &setting);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}
