// pthread_create. The new thread gets a lane, and a stack whose address depends only on that lane.
#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/order/lanes.h"
#include "runtime/races/races.h"
#include "runtime/replay/follow.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

// For the slow paths, which save vector registers and compress the log on the thread's stack.
enum { RUNTIME_STACK = 64 * 1024 };

struct launch {
  struct thread *lane;
  void *(*routine)(void *);
  void *argument;
  uint64_t signal_mask;
};

// By lane; an entry is free again before its lane is.
static struct launch launches[LOG_MAX_LANES];

static void *start(void *argument) {
  struct launch launch = *(struct launch *)argument;
  lanes_set_handle(launch.lane, launch.lane->id, pthread_self());
  life_begin(launch.lane);
  OS_CALL(rt_sigprocmask, SIG_SETMASK, &launch.signal_mask, NULL, sizeof launch.signal_mask);
  return launch.routine(launch.argument);
}

static size_t round_to_pages(size_t size) { return (size + OS_PAGE_SIZE - 1) / OS_PAGE_SIZE * OS_PAGE_SIZE; }

static void give_stack(struct thread *lane, pthread_attr_t *attributes) {
  void *address = NULL;
  size_t size = 0;
  size_t guard_size = 0;
  // Without a stack from the program, the C library reports one that ends at address 0.
  pthread_attr_getstack(attributes, &address, &size);
  if ((uintptr_t)address + size != 0)
    return;
  pthread_attr_getstacksize(attributes, &size);
  pthread_attr_getguardsize(attributes, &guard_size);
  size = round_to_pages(size) + RUNTIME_STACK;
  guard_size = round_to_pages(guard_size);
  if (lanes_map_stack(lane, size, guard_size))
    pthread_attr_setstack(attributes, (void *)(lane->stack + guard_size), size);
}

static int create_in_lane(struct launch *launch, pthread_t *handle, const pthread_attr_t *given) {
  struct thread *lane = launch->lane;
  uint32_t id = lane->id;
  pthread_attr_t defaults;
  if (!given && pthread_getattr_default_np(&defaults))
    return EAGAIN;
  // A shallow copy: it shares the original's affinity set, and is not destroyed.
  pthread_attr_t attributes;
  __builtin_memcpy(&attributes, given ? given : &defaults, sizeof attributes);
  give_stack(lane, &attributes);
  int detach_state = 0;
  pthread_attr_getdetachstate(&attributes, &detach_state);
  lane->is_detached = detach_state == PTHREAD_CREATE_DETACHED;

  // The thread starts with signals blocked, since a handler cannot be recorded until it has begun.
  sigset_t all;
  sigset_t own_mask;
  sigfillset(&all);
  uint64_t mask = 0;
  OS_CALL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
  launch->signal_mask = pthread_attr_getsigmask_np(&attributes, &own_mask) == 0 ? own_mask.__val[0] : mask;
  life_count_threads(1);
  int error = REAL(pthread_create)(handle, &attributes, start, launch);
  OS_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  if (error)
    life_count_threads(-1);
  else
    lanes_set_handle(lane, id, *handle);
  if (!given)
    pthread_attr_destroy(&defaults);
  return error;
}

// The lane's last thread has ended before the new one begins, in both runs.
static struct thread *claim_lane(struct hook *hook) {
  static _Atomic uint32_t last_id;
  struct event_spawn spawn = {0};
  struct thread *lane = NULL;
  if (!hook_replaying()) {
    lane = lanes_claim_any(++last_id);
    if (!lane) {
      writer_stop("no room for another thread: at most %d are recorded at once, and each needs %d MiB of "
                  "address space (see `ulimit -v`)",
                  LOG_MAX_LANES, PARTRACE_MAP_LINES >> 20);
      return NULL;
    }
    spawn = (struct event_spawn){.thread = lane->id, .lane = lane->lane};
    hook_follow_lane(hook, lane);
  }
  hook_detail(hook, EVENT_spawn, &spawn);
  hook_step(hook);
  if (hook_replaying()) {
    lane = lanes_ensure((uint32_t)spawn.lane % LOG_MAX_LANES);
    if (!lane)
      hook_diverge(hook, "a new thread", "no memory for it",
                   "the replay has less memory than the recording had");
    lanes_claim(lane, (uint32_t)spawn.thread);
  }
  return lane;
}

static int recorded_error(struct hook *hook) {
  const struct event *event = hook_replaying() ? hook_peek(hook) : NULL;
  return event && event->kind == EVENT_end ? (int)event->as.end.result : 0;
}

// A handler could not be recorded on a library's thread, so that leaves the process's signals to the others.
static int create_unrecorded(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument) {
  static const int of_the_process[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGCHLD, SIGHUP,   SIGINT, SIGQUIT,
                                       SIGTERM, SIGUSR1,   SIGUSR2, SIGXCPU, SIGWINCH, SIGIO};
  uint64_t blocked = 0;
  uint64_t mask = 0;
  for (size_t i = 0; thread_self && mode_get() != MODE_OFF && i < sizeof of_the_process / sizeof(int); i++)
    blocked |= 1UL << (of_the_process[i] - 1);
  OS_CALL(rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask);
  int error = REAL(pthread_create)(handle, attributes, routine, argument);
  OS_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  return error;
}

WRAPPER int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                           void *argument) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_pthread_create, NULL, 0))
    return create_unrecorded(handle, attributes, routine, argument);
  hook_begin(&hook, NULL);
  struct thread *self = hook.thread;
  struct thread *lane = claim_lane(&hook);
  if (!lane) {
    hook_leave(&hook);
    return REAL(pthread_create)(handle, attributes, routine, argument);
  }
  // Every later thread descends from this call, so what the first one did alone needs no permissions.
  thread_is_alone = false;
  RACES(on_create(lane));
  thread_use_map(self, thread_usual_map(self));
  lane->creator = self->id;
  lane->birth_order = self->children++;
  struct launch *launch = &launches[lane->lane];
  *launch = (struct launch){.lane = lane, .routine = routine, .argument = argument};
  int error = recorded_error(&hook);
  if (!error)
    error = create_in_lane(launch, handle, attributes);
  if (error)
    lanes_release(lane);
  if (hook_end(&hook, NULL, error) != error)
    hook_diverge(&hook, "a new thread", "pthread_create fails",
                 "the replay has tighter limits than the recording had");
  hook_leave(&hook);
  return error;
}
