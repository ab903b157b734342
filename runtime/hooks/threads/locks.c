// Mutexes, spin locks, read-write locks and semaphores, with their trying and timed forms. All steps on one
// object replay in their recorded order. Replay takes the real lock too, when the order has made it free.
#include "runtime/hooks/hook.h"
#include "runtime/order/access.h"
#include "runtime/os/patience.h"

#include <errno.h>
#include <semaphore.h>

enum waiting { WAITS_NEVER, WAITS_FOR_EVER, WAITS_UNTIL_DEADLINE };

// One kind of acquisition. Every function returns 0 or an error number.
struct lock_kind {
  int (*try_now)(void *object);
  int (*wait)(void *object);
  int (*wait_until)(void *object, clockid_t clock, const struct timespec *deadline);
};

struct acquisition {
  enum call_id call;
  const struct lock_kind *kind;
  void *object;
  enum waiting waiting;
  clockid_t clock;
  const struct timespec *deadline;
};

static int acquire_really(const struct acquisition *request) {
  if (request->waiting == WAITS_NEVER)
    return request->kind->try_now(request->object);
  if (request->waiting == WAITS_FOR_EVER)
    return request->kind->wait(request->object);
  return request->kind->wait_until(request->object, request->clock, request->deadline);
}

static bool is_held_after(int result) { return result == 0 || result == EOWNERDEAD; }

static int record_acquisition(struct hook *hook, const struct acquisition *request) {
  if (request->call == CALL_sem_wait)
    REAL(pthread_testcancel)();
  // Timed forms check their arguments first, so only the plain ones can be tried beforehand.
  int result = request->waiting == WAITS_UNTIL_DEADLINE ? EBUSY : request->kind->try_now(request->object);
  if (result != EBUSY || request->waiting == WAITS_NEVER)
    return result;
  hook_begin(hook, NULL);
  return acquire_really(request);
}

static int replay_acquisition(struct hook *hook, const struct acquisition *request) {
  if (request->waiting == WAITS_NEVER && hook_poll_will_miss(hook))
    return EBUSY;
  int result = (int)hook_await(hook);
  while (is_held_after(result) && request->kind->wait(request->object) == EINTR) {
  }
  return result;
}

static int acquire(struct acquisition request) {
  struct hook hook;
  if (!hook_enter(&hook, request.call, request.object, 0))
    return acquire_really(&request);
  int result = hook_replaying() ? replay_acquisition(&hook, &request) : record_acquisition(&hook, &request);
  if (result == EBUSY && !hook.begun)
    hook_poll_missed(&hook);
  else
    hook_end(&hook, is_held_after(result) ? request.object : NULL, result);
  hook_leave(&hook);
  return result;
}

// Logged first, as if it succeeded: the next holder's step must come after this one.
static int release(enum call_id call, void *object, int (*release_really)(void *object)) {
  struct hook hook;
  if (!hook_enter(&hook, call, object, 0))
    return release_really(object);
  bool is_replaying = hook_replaying();
  if (is_replaying)
    hook_await(&hook);
  else
    hook_end(&hook, object, 0);
  int result = release_really(object);
  if (is_replaying)
    hook_end(&hook, object, 0);
  hook_leave(&hook);
  return result;
}

#define LOCK_KIND(kind, try_name, wait_name, clock_name)                                                     \
  static int try_##kind(void *object) { return REAL(try_name)(object); }                                     \
  static int wait_for_##kind(void *object) { return REAL(wait_name)(object); }                               \
  static int wait_for_##kind##_until(void *object, clockid_t clock, const struct timespec *deadline) {       \
    return REAL(clock_name)(object, clock, deadline);                                                        \
  }                                                                                                          \
  static const struct lock_kind kind = {try_##kind, wait_for_##kind, wait_for_##kind##_until};

// `finish` turns an error number into the function's own way of failing.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define UNTIMED_WRAPPERS(kind, type, finish, try_name, wait_name)                                            \
  WRAPPER int try_name(type *object) {                                                                       \
    return finish(                                                                                           \
        acquire((struct acquisition){CALL_##try_name, &kind, (void *)object, WAITS_NEVER, 0, NULL}));        \
  }                                                                                                          \
  WRAPPER int wait_name(type *object) {                                                                      \
    return finish(                                                                                           \
        acquire((struct acquisition){CALL_##wait_name, &kind, (void *)object, WAITS_FOR_EVER, 0, NULL}));    \
  }

#define TIMED_WRAPPERS(kind, type, finish, timed_name, clock_name)                                           \
  WRAPPER int timed_name(type *object, const struct timespec *deadline) {                                    \
    return finish(acquire((struct acquisition){CALL_##timed_name, &kind, object, WAITS_UNTIL_DEADLINE,       \
                                               CLOCK_REALTIME, deadline}));                                  \
  }                                                                                                          \
  WRAPPER int clock_name(type *object, clockid_t clock, const struct timespec *deadline) {                   \
    return finish(acquire(                                                                                   \
        (struct acquisition){CALL_##clock_name, &kind, object, WAITS_UNTIL_DEADLINE, clock, deadline}));     \
  }

#define RELEASE_WRAPPER(type, name)                                                                          \
  static int really_##name(void *object) { return REAL(name)(object); }                                      \
  WRAPPER int name(type *object) { return release(CALL_##name, (void *)object, really_##name); }
// NOLINTEND(bugprone-macro-parentheses)

#define PTHREAD_LOCK(kind, type, try_name, wait_name, timed_name, clock_name)                                \
  LOCK_KIND(kind, try_name, wait_name, clock_name)                                                           \
  UNTIMED_WRAPPERS(kind, type, , try_name, wait_name)                                                        \
  TIMED_WRAPPERS(kind, type, , timed_name, clock_name)

PTHREAD_LOCK(mutex, pthread_mutex_t, pthread_mutex_trylock, pthread_mutex_lock, pthread_mutex_timedlock,
             pthread_mutex_clocklock)
PTHREAD_LOCK(reading, pthread_rwlock_t, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock,
             pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
PTHREAD_LOCK(writing, pthread_rwlock_t, pthread_rwlock_trywrlock, pthread_rwlock_wrlock,
             pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
RELEASE_WRAPPER(pthread_mutex_t, pthread_mutex_unlock)
RELEASE_WRAPPER(pthread_rwlock_t, pthread_rwlock_unlock)

static int try_spin_lock(void *object) { return REAL(pthread_spin_trylock)(object); }

// The holder may be waiting for a core, or for a third thread to answer it.
static int wait_for_spin_lock(void *object) {
  for (struct patience patience = {0}; try_spin_lock(object);)
    patience_wait(&patience);
  return 0;
}

static const struct lock_kind spin_lock = {try_spin_lock, wait_for_spin_lock, NULL};
UNTIMED_WRAPPERS(spin_lock, pthread_spinlock_t, , pthread_spin_trylock, pthread_spin_lock)
RELEASE_WRAPPER(pthread_spinlock_t, pthread_spin_unlock)

// Semaphores fail through errno, and call a busy one EAGAIN.
static int take_errno(int result, int saved_errno) {
  int error = result == 0 ? 0 : errno;
  errno = saved_errno;
  return error == EAGAIN ? EBUSY : error;
}

static int give_errno(int error) {
  if (!error)
    return 0;
  errno = error == EBUSY ? EAGAIN : error;
  return -1;
}

static int try_semaphore(void *object) {
  int saved_errno = errno;
  return take_errno(REAL(sem_trywait)(object), saved_errno);
}

static int wait_for_semaphore(void *object) {
  int saved_errno = errno;
  return take_errno(REAL(sem_wait)(object), saved_errno);
}

static int wait_for_semaphore_until(void *object, clockid_t clock, const struct timespec *deadline) {
  int saved_errno = errno;
  return take_errno(REAL(sem_clockwait)(object, clock, deadline), saved_errno);
}

static const struct lock_kind semaphore = {try_semaphore, wait_for_semaphore, wait_for_semaphore_until};
UNTIMED_WRAPPERS(semaphore, sem_t, give_errno, sem_trywait, sem_wait)
TIMED_WRAPPERS(semaphore, sem_t, give_errno, sem_timedwait, sem_clockwait)
RELEASE_WRAPPER(sem_t, sem_post)

WRAPPER int sem_getvalue(sem_t *object, int *value) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_sem_getvalue, object, 0))
    return REAL(sem_getvalue)(object, value);
  int count = 0;
  int result = REAL(sem_getvalue)(object, &count);
  count = (int)hook_end(&hook, object, count);
  hook_leave(&hook);
  access_copy_out(value, &count, sizeof count);
  return result;
}
