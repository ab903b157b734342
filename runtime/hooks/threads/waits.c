// Condition variables and barriers. Replay waits for edges, never on the object or for a clock.
#include "runtime/hooks/hook.h"
#include "runtime/os/cleanup.h"

#include <errno.h>

struct condition_wait {
  enum call_id call;
  pthread_cond_t *condition;
  pthread_mutex_t *mutex;
  clockid_t clock;
  const struct timespec *deadline;
};

static int wait_really(const struct condition_wait *wait) {
  if (wait->call == CALL_pthread_cond_wait)
    return REAL(pthread_cond_wait)(wait->condition, wait->mutex);
  if (wait->call == CALL_pthread_cond_timedwait)
    return REAL(pthread_cond_timedwait)(wait->condition, wait->mutex, wait->deadline);
  return REAL(pthread_cond_clockwait)(wait->condition, wait->mutex, wait->clock, wait->deadline);
}

static void take_back(void *mutex) { REAL(pthread_mutex_lock)(mutex); }

// A wait that was refused never let go of the mutex, but then nobody else took it in between either.
static int replay_wait(struct hook *hook, pthread_mutex_t *mutex) {
  bool was_held = REAL(pthread_mutex_unlock)(mutex) == 0;
  // A cancelled wait holds the mutex again too.
  struct _pthread_cleanup_buffer cleanup;
  _pthread_cleanup_push(&cleanup, take_back, mutex);
  int result = (int)hook_await(hook);
  _pthread_cleanup_pop(&cleanup, was_held);
  return result;
}

static int wait_on_condition(struct condition_wait wait) {
  struct hook hook;
  if (!hook_enter(&hook, wait.call, wait.mutex, 0))
    return wait_really(&wait);
  hook_begin(&hook, wait.mutex);
  hook_detail(&hook, EVENT_condition, &(struct event_condition){.address = (uintptr_t)wait.condition});
  int result = hook_replaying() ? replay_wait(&hook, wait.mutex) : wait_really(&wait);
  hook_end(&hook, wait.mutex, result);
  hook_leave(&hook);
  return result;
}

WRAPPER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  return wait_on_condition((struct condition_wait){CALL_pthread_cond_wait, condition, mutex, 0, NULL});
}

WRAPPER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                   const struct timespec *deadline) {
  return wait_on_condition(
      (struct condition_wait){CALL_pthread_cond_timedwait, condition, mutex, 0, deadline});
}

WRAPPER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *deadline) {
  return wait_on_condition(
      (struct condition_wait){CALL_pthread_cond_clockwait, condition, mutex, clock, deadline});
}

// A waiter may always wake for no reason, so nothing needs to follow this step.
static int wake(enum call_id call, pthread_cond_t *condition, int (*wake_really)(pthread_cond_t *)) {
  struct hook hook;
  if (!hook_enter(&hook, call, condition, 0))
    return wake_really(condition);
  hook_end(&hook, NULL, 0);
  int result = wake_really(condition);
  hook_leave(&hook);
  return result;
}

WRAPPER int pthread_cond_signal(pthread_cond_t *condition) {
  return wake(CALL_pthread_cond_signal, condition, REAL(pthread_cond_signal));
}

WRAPPER int pthread_cond_broadcast(pthread_cond_t *condition) {
  return wake(CALL_pthread_cond_broadcast, condition, REAL(pthread_cond_broadcast));
}

WRAPPER int pthread_barrier_wait(pthread_barrier_t *barrier) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_pthread_barrier_wait, barrier, 0))
    return REAL(pthread_barrier_wait)(barrier);
  hook_begin(&hook, barrier);
  int result = (int)hook_end(&hook, barrier, hook_replaying() ? 0 : REAL(pthread_barrier_wait)(barrier));
  hook_leave(&hook);
  return result;
}
