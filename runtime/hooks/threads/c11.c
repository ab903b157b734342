// <threads.h>. The C library builds it on POSIX threads, but by internal calls that no wrapper sees.
#include "runtime/hooks/real.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <threads.h>

static int translate(int error) {
  switch (error) {
  case 0:
    return thrd_success;
  case ENOMEM:
    return thrd_nomem;
  case ETIMEDOUT:
    return thrd_timedout;
  case EBUSY:
    return thrd_busy;
  default:
    return thrd_error;
  }
}

// The routine's int comes back in the low half of the register that holds a POSIX thread's pointer.
WRAPPER int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
  return translate(pthread_create(thread, NULL, (void *(*)(void *))(uintptr_t)routine, argument));
}

WRAPPER int thrd_join(thrd_t thread, int *result) {
  void *value = NULL;
  int error = pthread_join(thread, &value);
  if (!error && result)
    *result = (int)(uintptr_t)value;
  return translate(error);
}

WRAPPER void thrd_exit(int result) { pthread_exit((void *)(intptr_t)result); }
WRAPPER int thrd_detach(thrd_t thread) { return translate(pthread_detach(thread)); }
WRAPPER void call_once(once_flag *flag, void (*initialise)(void)) {
  pthread_once((pthread_once_t *)flag, initialise);
}

WRAPPER int tss_create(tss_t *key, tss_dtor_t destroy) { return translate(pthread_key_create(key, destroy)); }
WRAPPER void tss_delete(tss_t key) { pthread_key_delete(key); }

WRAPPER int mtx_lock(mtx_t *mutex) { return translate(pthread_mutex_lock((pthread_mutex_t *)mutex)); }
WRAPPER int mtx_trylock(mtx_t *mutex) { return translate(pthread_mutex_trylock((pthread_mutex_t *)mutex)); }
WRAPPER int mtx_unlock(mtx_t *mutex) { return translate(pthread_mutex_unlock((pthread_mutex_t *)mutex)); }

WRAPPER int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline) {
  return translate(pthread_mutex_timedlock((pthread_mutex_t *)mutex, deadline));
}

WRAPPER int cnd_signal(cnd_t *condition) {
  return translate(pthread_cond_signal((pthread_cond_t *)condition));
}
WRAPPER int cnd_broadcast(cnd_t *condition) {
  return translate(pthread_cond_broadcast((pthread_cond_t *)condition));
}

WRAPPER int cnd_wait(cnd_t *condition, mtx_t *mutex) {
  return translate(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

WRAPPER int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
  return translate(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, deadline));
}
