#include "runtime/hooks/threads/lock_births.h"

#include "runtime/hooks/real.h"
#include "runtime/order/journal.h"
#include "runtime/os/clock.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

void lock_births_note(const volatile void *lock) {
  struct thread *self = thread_self;
  if (!self || self->is_parked || mode_get() != MODE_RECORD)
    return;
  int saved_errno = errno;
  journal_open(self);
  journal_append(self, EVENT_new_lock, clock_now(), &(struct event_new_lock){.address = (uintptr_t)lock});
  journal_close(self);
  errno = saved_errno;
}

// The other initialisers are in process_shared.c.
WRAPPER int mtx_init(mtx_t *lock, int type) {
  lock_births_note(lock);
  return REAL(mtx_init)(lock, type);
}

// The next lock at this address may be made by assignment.
WRAPPER int pthread_mutex_destroy(pthread_mutex_t *lock) {
  lock_births_note(lock);
  return REAL(pthread_mutex_destroy)(lock);
}

WRAPPER int pthread_rwlock_destroy(pthread_rwlock_t *lock) {
  lock_births_note(lock);
  return REAL(pthread_rwlock_destroy)(lock);
}
