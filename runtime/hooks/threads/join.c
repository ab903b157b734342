// Joining, detaching and exiting.
#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/order/lanes.h"

#include <errno.h>

#define UNRECORDED_THREAD UINT32_MAX

struct join {
  enum call_id call;
  pthread_t handle;
  void **value;
  clockid_t clock;
  const struct timespec *deadline;
};

static int real_join(const struct join *join) {
  switch (join->call) {
  case CALL_pthread_tryjoin_np:
    return REAL(pthread_tryjoin_np)(join->handle, join->value);
  case CALL_pthread_timedjoin_np:
    return REAL(pthread_timedjoin_np)(join->handle, join->value, join->deadline);
  case CALL_pthread_clockjoin_np:
    return REAL(pthread_clockjoin_np)(join->handle, join->value, join->clock, join->deadline);
  default:
    return REAL(pthread_join)(join->handle, join->value);
  }
}

static struct thread *name_target(struct hook *hook, pthread_t handle) {
  struct thread *lane = lanes_find(handle);
  hook->argument = lane ? lane->id : UNRECORDED_THREAD;
  return lane;
}

static int replay_join(struct hook *hook, const struct join *join) {
  if (join->call == CALL_pthread_tryjoin_np && hook_poll_will_miss(hook))
    return EBUSY;
  int result = (int)hook_await(hook);
  return result ? result : REAL(pthread_join)(join->handle, join->value);
}

static int join_thread(struct join join) {
  struct hook hook;
  if (!hook_enter(&hook, join.call, NULL, 0))
    return real_join(&join);
  struct thread *lane = name_target(&hook, join.handle);
  if (join.call != CALL_pthread_tryjoin_np)
    hook_begin(&hook, NULL);
  int result = ESRCH;
  if (hook_replaying())
    result = replay_join(&hook, &join);
  else if (!life_is_over(join.handle, lane))
    result = real_join(&join);
  if (result == 0 && lane && !hook_replaying())
    hook_follow_lane(&hook, lane);
  if (result == EBUSY && !hook.begun)
    hook_poll_missed(&hook);
  else
    hook_end(&hook, NULL, result);
  // The main thread's lane is never reused.
  if (result == 0 && lane && lane->lane != 0)
    lanes_release(lane);
  hook_leave(&hook);
  return result;
}

WRAPPER int pthread_join(pthread_t handle, void **value) {
  return join_thread((struct join){CALL_pthread_join, handle, value, 0, NULL});
}

WRAPPER int pthread_tryjoin_np(pthread_t handle, void **value) {
  return join_thread((struct join){CALL_pthread_tryjoin_np, handle, value, 0, NULL});
}

WRAPPER int pthread_timedjoin_np(pthread_t handle, void **value, const struct timespec *deadline) {
  return join_thread((struct join){CALL_pthread_timedjoin_np, handle, value, 0, deadline});
}

WRAPPER int pthread_clockjoin_np(pthread_t handle, void **value, clockid_t clock,
                                 const struct timespec *deadline) {
  return join_thread((struct join){CALL_pthread_clockjoin_np, handle, value, clock, deadline});
}

WRAPPER int pthread_detach(pthread_t handle) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_pthread_detach, NULL, 0))
    return REAL(pthread_detach)(handle);
  struct thread *lane = name_target(&hook, handle);
  int result = hook_replaying() ? (int)hook_await(&hook) : 0;
  if (result == 0)
    result = life_is_over(handle, lane) ? ESRCH : REAL(pthread_detach)(handle);
  hook_end(&hook, NULL, result);
  if (result == 0 && lane && lane->lane != 0)
    lane->is_detached = true;
  hook_leave(&hook);
  return result;
}

WRAPPER void pthread_exit(void *value) {
  struct hook hook;
  if (hook_enter(&hook, CALL_pthread_exit, NULL, 0)) {
    hook_end(&hook, NULL, 0);
    hook_leave(&hook);
  }
  life_note_exit();
  REAL(pthread_exit)(value);
  __builtin_unreachable();
}
