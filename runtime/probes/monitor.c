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
#include <linux/seccomp.h>
#include <locale.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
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
// The program's sandbox would miss a monitor that ran on, and might forbid what a new one does.
static _Atomic bool is_sandboxed;

static void set_state(enum state next) {
  state = next;
  OS_CALL(futex, &state, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void close_descriptors_except(int kept) {
  enum { MOST_DESCRIPTORS = 4096 };
  if (kept > 0)
    OS_CALL(close_range, 0, kept - 1, 0);
  if (OS_CALL(close_range, kept + 1, ~0U, 0) != 0)
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
      if (descriptor != kept)
        OS_CALL(close, descriptor);
}

// The last thread decides how a process ends.
static int end_like(int status) {
  if (WIFSIGNALED(status)) {
    static const unsigned long default_action[4];
    OS_CALL(rt_sigaction, WTERMSIG(status), default_action, NULL, sizeof(unsigned long));
    OS_CALL(tkill, tid, WTERMSIG(status));
    actions_change_mask(SIG_UNBLOCK, actions_bit(WTERMSIG(status)));
  }
  return WEXITSTATUS(status);
}

static uint64_t sampling_pause(uint64_t now) {
  uint64_t pause = (now - start_time) / PAUSES_IN_RUN;
  return pause < SHORTEST_PAUSE ? SHORTEST_PAUSE : pause > LONGEST_PAUSE ? LONGEST_PAUSE : pause;
}

// Returns the status of the program if that has no thread left, and otherwise 0.
static int watch(void) {
  uint64_t look_time = LOOK_TIME + (uint64_t)facts_job()->ranks * LOOK_TIME_FOR_RANK;
  uint64_t now = os_now();
  uint64_t next_sample = now + sampling_pause(now);
  uint64_t next_look = now + LOOK_TIME;
  for (; state == RUNNING && mode_get() == MODE_RECORD; now = os_now()) {
    if (now >= next_sample) {
      resources_sample(false);
      next_sample = now + sampling_pause(now);
    } else if (now >= next_look) {
      int status = 0;
      if (resources_show_no_other_thread(&status))
        return status;
      choice_follow_requests();
      next_look = now + look_time;
    } else {
      os_futex_wait(&state, RUNNING, (next_sample < next_look ? next_sample : next_look) - now);
    }
  }
  return 0;
}

static int run(void *unused) {
  (void)unused;
  close_descriptors_except(frames_use_own_descriptor());
  uselocale(LC_GLOBAL_LOCALE); // fills in the C library's thread-local pointers
  OS_CALL(prctl, PR_SET_NAME, "partrace");
  resources_open();
  resources_sample(true);
  if (atomic_compare_exchange_strong(&state, &(uint32_t){STARTING}, RUNNING))
    OS_CALL(futex, &state, FUTEX_WAKE_PRIVATE, INT32_MAX);
  int status = watch();
  resources_sample(true);
  return end_like(status);
}

// The stack, then zeroed thread-local storage that reaches down to the C library's, then the thread pointer.
static void launch(void) {
  static char *memory;
  size_t storage_size = (size_t)((char *)__builtin_thread_pointer() - (char *)&errno) + LIBC_ROOM;
  storage_size -= storage_size % OS_PAGE_SIZE;
  if (!memory)
    memory = os_map(STACK_SIZE + storage_size + LIBC_ROOM);
  if (!memory || tid || is_sandboxed || mode_get() != MODE_RECORD || *options.monitor == '0')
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

static void resume_monitor(bool is_paused) {
  if (!is_paused)
    return;
  launch();
  lock_release(&pause_lock);
}

static bool enters_sandbox(long number, int first_argument) {
  return number == SYS_landlock_restrict_self || (number == SYS_prctl && first_argument == PR_SET_SECCOMP) ||
         (number == SYS_seccomp &&
          (first_argument == SECCOMP_SET_MODE_STRICT || first_argument == SECCOMP_SET_MODE_FILTER));
}

static bool needs_pause(long number) {
#define CALL(name, parameters, arguments) number == SYS_##name ||
  return
#include "runtime/probes/lone_calls.def"
      false;
#undef CALL
}

long monitor_system_call(long number, const long arguments[6]) {
  const long *a = arguments;
  bool is_sandbox = enters_sandbox(number, (int)a[0]);
  bool is_paused = (is_sandbox || needs_pause(number)) && pause_monitor();
  long result = os_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  if (is_sandbox && result >= 0)
    is_sandboxed = true;
  resume_monitor(is_paused);
  return result;
}

DEFINE_WRAPPER(int, prctl, (int option, long second, long third, long fourth, long fifth)) {
  long result = monitor_system_call(SYS_prctl, (const long[6]){option, second, third, fourth, fifth});
  if (result >= 0)
    return (int)result;
  errno = (int)-result;
  return -1;
}

#define CALL(name, parameters, arguments)                                                                    \
  DEFINE_WRAPPER(int, name, parameters) {                                                                    \
    bool is_paused = pause_monitor();                                                                        \
    int result = NEXT(name) arguments;                                                                       \
    resume_monitor(is_paused);                                                                               \
    return result;                                                                                           \
  }
#include "runtime/probes/lone_calls.def"
