// Timers. Replay arms none: the log delivers the signals and notifications that arrived.
#include "runtime/hooks/libc/input.h"
#include "runtime/os/system.h"
#include "runtime/signals/actions.h"

#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// clang-format off
INPUT(unsigned, alarm, (unsigned seconds), (seconds), seconds, )
INPUT(useconds_t, ualarm, (useconds_t first, useconds_t interval), (first, interval), first, )
INPUT(int, setitimer, (int which, const struct itimerval *value, struct itimerval *old), (which, value, old),
      which, INPUT_FILLS(old, sizeof *old))
INPUT(int, getitimer, (int which, struct itimerval *value), (which, value), which,
      INPUT_FILLS(value, sizeof *value))
INPUT(int, timer_settime, (timer_t timer, int flags, const struct itimerspec *value, struct itimerspec *old),
      (timer, flags, value, old), flags, INPUT_FILLS(old, sizeof *old))
INPUT(int, timer_gettime, (timer_t timer, struct itimerspec *value), (timer, value), 0,
      INPUT_FILLS(value, sizeof *value))
INPUT(int, timer_getoverrun, (timer_t timer), (timer), 0, )
// clang-format on

// SIGEV_THREAD. The C library would start its threads unrecorded, so a recorded dispatcher takes the timer's
// signal and starts them.
struct notification {
  void (*function)(union sigval);
  union sigval value;
  size_t stack_size; // 0 for the default
};

// Only the recording has these. A signal may outlive its timer, so it carries a number and no pointer.
struct threaded_timer {
  struct threaded_timer *next;
  timer_t timer;
  int number;
  struct notification notification;
};

static struct lock lock;
static struct threaded_timer *threaded_timers;
static _Atomic uint32_t dispatcher_tid;

static struct notification await_expiry(void) {
  uint64_t set = actions_bit(REMINDER_SIGNAL);
  struct notification found = {0};
  for (siginfo_t info = {0}; !found.function;) {
    if (OS_CALL(rt_sigtimedwait, &set, &info, NULL, sizeof set) < 0)
      continue;
    lock_acquire(&lock);
    for (const struct threaded_timer *entry = threaded_timers; entry; entry = entry->next)
      if (entry->number == info.si_value.sival_int)
        found = entry->notification;
    lock_release(&lock);
  }
  return found;
}

static void start_detached(void *(*routine)(void *), void *argument, size_t stack_size, bool has_signals) {
  pthread_attr_t attributes;
  pthread_t thread;
  sigset_t mask;
  (has_signals ? sigemptyset : sigfillset)(&mask);
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setsigmask_np(&attributes, &mask);
  if (stack_size)
    pthread_attr_setstacksize(&attributes, stack_size);
  pthread_create(&thread, &attributes, routine, argument);
  pthread_attr_destroy(&attributes);
}

static void *notify(void *argument) {
  struct notification notification = *(struct notification *)argument;
  REAL(free)(argument);
  notification.function(notification.value);
  return NULL;
}

static void *dispatch(void *unused) {
  dispatcher_tid = (uint32_t)OS_CALL(gettid);
  for (;;) {
    struct hook hook;
    struct notification notification = {0};
    bool is_hooked = hook_enter(&hook, CALL_timer_notify, NULL, 0);
    if (is_hooked)
      hook_begin(&hook, NULL);
    if (!hook_replaying())
      notification = await_expiry();
    if (is_hooked) {
      hook_end_with_data(&hook, NULL, 0, &notification, sizeof notification);
      hook_leave(&hook);
    }
    struct notification *copy = REAL(malloc)(sizeof *copy);
    if (copy) {
      *copy = notification;
      start_detached(notify, copy, notification.stack_size, true);
    }
  }
  return unused;
}

static pthread_once_t dispatcher_once = PTHREAD_ONCE_INIT;

static void forget_dispatcher(void) {
  dispatcher_once = PTHREAD_ONCE_INIT;
  dispatcher_tid = 0;
  threaded_timers = NULL;
}

static void start_dispatcher(void) {
  pthread_atfork(NULL, NULL, forget_dispatcher);
  start_detached(dispatch, NULL, 0, false);
}

static int create_threaded(clockid_t clock, struct sigevent *event, timer_t *timer) {
  static _Atomic int last_number;
  for (uint64_t start = os_now(); !dispatcher_tid && os_now() - start < 10ULL * SECOND;)
    os_sleep(MILLISECOND);
  struct threaded_timer *entry = REAL(malloc)(sizeof *entry);
  if (!entry)
    return -1;
  *entry = (struct threaded_timer){.number = ++last_number,
                                   .notification = {event->sigev_notify_function, event->sigev_value, 0}};
  if (event->sigev_notify_attributes)
    pthread_attr_getstacksize(event->sigev_notify_attributes, &entry->notification.stack_size);
  struct sigevent ours = {.sigev_notify = SIGEV_THREAD_ID,
                          .sigev_signo = REMINDER_SIGNAL,
                          .sigev_value.sival_int = entry->number,
                          ._sigev_un._tid = (pid_t)dispatcher_tid};
  if (REAL(timer_create)(clock, &ours, timer) != 0) {
    REAL(free)(entry);
    return -1;
  }
  entry->timer = *timer;
  lock_acquire(&lock);
  entry->next = threaded_timers;
  threaded_timers = entry;
  lock_release(&lock);
  return 0;
}

DEFINE_WRAPPER(int, timer_create, (clockid_t clock, struct sigevent *event, timer_t *timer)) {
  bool is_threaded = event && event->sigev_notify == SIGEV_THREAD && wrapper_is_hooked(CALL_timer_create);
  if (is_threaded)
    pthread_once(&dispatcher_once, start_dispatcher);
  struct input input;
  if (!input_enter(&input, CALL_timer_create, is_threaded))
    return NEXT(timer_create)(clock, event, timer);
  INPUT_FILLS(timer, sizeof *timer);
  if (hook_replaying())
    return (int)input_leave(&input, 0);
  return (int)input_leave(&input, (is_threaded ? create_threaded : NEXT(timer_create))(clock, event, timer));
}

static int delete_timer(timer_t timer) {
  lock_acquire(&lock);
  struct threaded_timer **link = &threaded_timers;
  while (*link && (*link)->timer != timer)
    link = &(*link)->next;
  struct threaded_timer *entry = *link;
  if (entry)
    *link = entry->next;
  lock_release(&lock);
  REAL(free)(entry);
  return REAL(timer_delete)(timer);
}

DEFINE_WRAPPER(int, timer_delete, (timer_t timer)) {
  struct input input;
  if (!input_enter(&input, CALL_timer_delete, 0))
    return delete_timer(timer);
  return (int)input_leave(&input, hook_replaying() ? 0 : delete_timer(timer));
}
