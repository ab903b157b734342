#include "runtime/probes/monitor.h"

#include "runtime/hooks/libc/wrapper.h"
#include "runtime/log/frames.h"
#include "runtime/os/mode.h"
#include "runtime/os/system.h"
#include "runtime/probes/choice.h"
#include "runtime/probes/resources.h"
#include "runtime/process/facts.h"
#include "runtime/process/options.h"
#include "runtime/process/process.h"
#include "runtime/signals/actions.h"

#include <errno.h>
#include <linux/futex.h>
#include <locale.h>
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
  STACK_SIZE = 128 << 10,
  // Above the thread pointer the C library has its descriptor, and around errno its other variables.
  LIBC_ROOM = 16 << 10,
  // The pause is this fraction of the time so far, within the bounds, so long runs stay small.
  PAUSES_IN_RUN = 50,
  SHORTEST_PAUSE = 10 * MILLISECOND,
  LONGEST_PAUSE = SECOND,
  // Between looks at the control file. All ranks share a file server, so a large job looks less often.
  LOOK_TIME = 100 * MILLISECOND,
  LOOK_TIME_FOR_RANK = MILLISECOND,
  PATIENCE = SECOND,
};

enum state { STARTING, RUNNING, STOPPING };

static _Atomic uint32_t state; // a futex
static _Atomic uint32_t tid;   // a futex, which the kernel clears
static uint64_t start_time;
static struct lock pause_lock;

static void set_state(enum state next) {
  state = next;
  OS_CALL(futex, &state, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void close_all_descriptors(void) {
  enum { MOST_DESCRIPTORS = 4096 };
  if (OS_CALL(close_range, 0, ~0U, 0) != 0)
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
      OS_CALL(close, descriptor);
}

static uint64_t sampling_pause(uint64_t now) {
  uint64_t pause = (now - start_time) / PAUSES_IN_RUN;
  return pause < SHORTEST_PAUSE ? SHORTEST_PAUSE : pause > LONGEST_PAUSE ? LONGEST_PAUSE : pause;
}

static void watch(void) {
  uint64_t look_time = LOOK_TIME + (uint64_t)facts_job()->ranks * LOOK_TIME_FOR_RANK;
  uint64_t now = os_now();
  uint64_t next_sample = now + sampling_pause(now);
  uint64_t next_look = now + LOOK_TIME;
  for (; state == RUNNING && mode_get() == MODE_RECORD; now = os_now()) {
    if (now >= next_sample) {
      resources_sample(false);
      next_sample = now + sampling_pause(now);
    } else if (now >= next_look) {
      if (resources_show_no_other_thread())
        return;
      choice_follow_requests();
      next_look = now + look_time;
    } else {
      os_futex_wait(&state, RUNNING, (next_sample < next_look ? next_sample : next_look) - now);
    }
  }
}

static int run(void *unused) {
  (void)unused;
  close_all_descriptors();
  frames_use_own_descriptor();
  uselocale(LC_GLOBAL_LOCALE); // fills in the C library's thread-local pointers
  OS_CALL(prctl, PR_SET_NAME, "partrace");
  resources_open();
  resources_sample(true);
  if (atomic_compare_exchange_strong(&state, &(uint32_t){STARTING}, RUNNING))
    OS_CALL(futex, &state, FUTEX_WAKE_PRIVATE, INT32_MAX);
  watch();
  resources_sample(true);
  return 0;
}

// The stack, then zeroed thread-local storage that reaches down to the C library's, then the thread pointer.
static void launch(void) {
  static char *memory;
  size_t storage_size = (size_t)((char *)__builtin_thread_pointer() - (char *)&errno) + LIBC_ROOM;
  storage_size -= storage_size % OS_PAGE_SIZE;
  if (!memory)
    memory = os_map(STACK_SIZE + storage_size + LIBC_ROOM);
  if (!memory || tid || mode_get() != MODE_RECORD || *options.monitor == '0')
    return;
  void **thread_pointer = (void **)(memory + STACK_SIZE + storage_size);
  thread_pointer[0] = thread_pointer[2] = (void *)thread_pointer;
  state = STARTING;
  int saved_errno = errno;
  unsigned long mask = actions_change_mask(SIG_BLOCK, ~0UL);
  int made = REAL(clone)(run, memory + STACK_SIZE,
                         CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS |
                             CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                         NULL, &tid, thread_pointer, &tid);
  // Until then it holds copies of the program's descriptors.
  for (uint64_t start = os_now(); made > 0 && state == STARTING && os_now() - start < PATIENCE;)
    os_futex_wait(&state, STARTING, PATIENCE);
  actions_change_mask(SIG_SETMASK, mask);
  errno = saved_errno;
}

void monitor_start(void) {
  tid = 0;
  start_time = os_now();
  resources_forget();
  launch();
}

void monitor_stop(void) {
  uint32_t running = tid;
  set_state(STOPPING);
  for (uint64_t start = os_now(); running && tid == running && os_now() - start < PATIENCE;)
    OS_CALL(futex, &tid, FUTEX_WAIT, running, (&(struct timespec){.tv_nsec = SHORTEST_PAUSE}));
}

static bool pause_monitor(void) {
  if (mode_get() != MODE_RECORD || !process_is_original() || !lock_try(&pause_lock))
    return false;
  uint32_t running = tid;
  monitor_stop();
  // The kernel clears the word before the thread has left its process.
  for (uint64_t start = os_now();
       running && OS_CALL(tgkill, OS_CALL(getpid), running, 0) == 0 && os_now() - start < PATIENCE;)
    OS_CALL(sched_yield);
  return true;
}

// The kernel refuses the first two to a process with several threads. The others must not leave a thread
// with the old privileges behind.
#define WITHOUT_MONITOR(name, parameters, arguments)                                                         \
  DEFINE_WRAPPER(int, name, parameters) {                                                                    \
    bool is_paused = pause_monitor();                                                                        \
    int result = NEXT(name) arguments;                                                                       \
    if (is_paused) {                                                                                         \
      launch();                                                                                              \
      lock_release(&pause_lock);                                                                             \
    }                                                                                                        \
    return result;                                                                                           \
  }

WITHOUT_MONITOR(unshare, (int flags), (flags))
WITHOUT_MONITOR(setns, (int descriptor, int type), (descriptor, type))
WITHOUT_MONITOR(setuid, (uid_t user), (user))
WITHOUT_MONITOR(setgid, (gid_t group), (group))
WITHOUT_MONITOR(setreuid, (uid_t real, uid_t effective), (real, effective))
WITHOUT_MONITOR(setregid, (gid_t real, gid_t effective), (real, effective))
WITHOUT_MONITOR(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
WITHOUT_MONITOR(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
