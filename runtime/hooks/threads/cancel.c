// Cancellation. The recording really cancels: the C library unwinds through the wrapper of a cancellation
// point, whose call is then logged as abandoned. Replay sends no request; hooks/expect.c ends the thread at
// that event. Asynchronous cancellation becomes a signal, whose handler is a cancellation point.
#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/order/lanes.h"
#include "runtime/signals/actions.h"

#include <execinfo.h>

#define CANCEL_SIGNAL (REMINDER_SIGNAL - 1)

// What the program asked for. To the C library, the type of a recorded thread is always deferred.
static RUNTIME_TLS bool is_asynchronous;
static RUNTIME_TLS _Atomic bool may_be_interrupted;

WRAPPER void pthread_testcancel(void) {
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_pthread_testcancel, NULL, 0);
  REAL(pthread_testcancel)();
  if (is_hooked)
    hook_leave(&hook);
}

static void interrupt(int number) {
  (void)number;
  if (may_be_interrupted)
    pthread_testcancel();
}

// A request that comes after the store sends the signal; one that came before is found here.
static void note_change(bool is_enabled) {
  may_be_interrupted = is_asynchronous && is_enabled;
  interrupt(CANCEL_SIGNAL);
}

WRAPPER int pthread_setcancelstate(int state, int *old_state) {
  int error = REAL(pthread_setcancelstate)(state, old_state);
  if (!error && is_asynchronous && !(thread_self && thread_self->is_parked))
    note_change(state == PTHREAD_CANCEL_ENABLE);
  return error;
}

WRAPPER int pthread_setcanceltype(int type, int *old_type) {
  bool is_known = type == PTHREAD_CANCEL_DEFERRED || type == PTHREAD_CANCEL_ASYNCHRONOUS;
  if (!is_known || (!is_asynchronous && (!thread_self || thread_self->is_parked)))
    return REAL(pthread_setcanceltype)(type, old_type);
  if (old_type)
    *old_type = is_asynchronous ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED;
  is_asynchronous = type == PTHREAD_CANCEL_ASYNCHRONOUS;
  if (is_asynchronous) {
    sigaction(CANCEL_SIGNAL, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);
    actions_change_mask(SIG_UNBLOCK, actions_bit(CANCEL_SIGNAL));
  }
  int state = 0;
  REAL(pthread_setcancelstate)(PTHREAD_CANCEL_DISABLE, &state);
  REAL(pthread_setcancelstate)(state, NULL);
  note_change(state == PTHREAD_CANCEL_ENABLE);
  return 0;
}

// A handle is its thread's pointer, from which the executable's thread-local variables have fixed offsets.
static bool is_interruptible(pthread_t handle) {
  return *(_Atomic bool *)(handle + ((uintptr_t)&may_be_interrupted - pthread_self()));
}

// Once it is cancelled, a detached thread may be gone at any time.
static int cancel_really(pthread_t handle, const struct thread *lane) {
  bool was_interruptible = is_interruptible(handle);
  bool may_vanish = !lane || lane->is_detached;
  int error = REAL(pthread_cancel)(handle);
  if (error || handle == pthread_self() || !(may_vanish ? was_interruptible : is_interruptible(handle)))
    return error;
  if (lane)
    OS_CALL(tgkill, OS_CALL(getpid), lane->tid, CANCEL_SIGNAL);
  else
    REAL(pthread_kill)(handle, CANCEL_SIGNAL);
  return 0;
}

WRAPPER int pthread_cancel(pthread_t handle) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_pthread_cancel, NULL, 0))
    return cancel_really(handle, NULL);
  const struct thread *lane = lanes_find(handle);
  // The request loads the unwinder, which replay must do here as well.
  void *frame = NULL;
  backtrace(&frame, 1);
  hook_begin(&hook, NULL);
  bool is_skipped = hook_replaying() || life_is_over(handle, lane);
  int result = (int)hook_end(&hook, NULL, is_skipped ? 0 : cancel_really(handle, lane));
  hook_leave(&hook);
  if (handle == pthread_self())
    interrupt(CANCEL_SIGNAL);
  return result;
}
