// The threads of C11 replay like those of POSIX.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: results 6 count 8000
#include "../Inputs/team.h"

#include <threads.h>

static once_flag flag = ONCE_FLAG_INIT;
static mtx_t mutex;
static cnd_t everyone;
static unsigned order, count, arrived;

static void initialise(void) {
  (void)mtx_init(&mutex, mtx_timed);
  (void)cnd_init(&everyone);
}

static int work(void *number) {
  call_once(&flag, initialise);
  (void)mtx_lock(&mutex);
  arrived++;
  (void)cnd_broadcast(&everyone);
  while (arrived < 4)
    (void)cnd_wait(&everyone, &mutex);
  (void)mtx_unlock(&mutex);
  for (int i = 0; i < 2000; i++) {
    if (mtx_trylock(&mutex) == thrd_busy)
      (void)mtx_lock(&mutex);
    mix(&order, (uintptr_t)number);
    count++;
    (void)mtx_unlock(&mutex);
  }
  return (int)(intptr_t)number;
}

int main(void) {
  thrd_t threads[4];
  int results = 0;
  for (intptr_t i = 0; i < 4; i++)
    (void)thrd_create(&threads[i], work, (void *)i);
  for (int i = 0, result = 0; i < 4; i++, results += result)
    (void)thrd_join(threads[i], &result);
  printf("results %d count %u order %08x\n", results, count, order);
}
