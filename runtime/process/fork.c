#include "runtime/process/fork.h"

#include "runtime/heap/pool.h"
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/process/mappings.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/log/definitions.h"
#include "runtime/order/coherence.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/probes/choice.h"
#include "runtime/probes/labels.h"
#include "runtime/probes/monitor.h"
#include "runtime/probes/regions.h"
#include "runtime/process/facts.h"
#include "runtime/process/fork_family.h"
#include "runtime/process/modules.h"
#include "runtime/process/process.h"
#include "runtime/replay/recording.h"
#include "runtime/signals/actions.h"
#include "runtime/signals/signals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

// The hook opens in the last fork handler before the system call and closes in the first after it, so that
// the program's own handlers are recorded like any code.
struct forking {
  struct hook hook;
  enum mode mode; // off if the hook did not open
  unsigned long signal_mask;
  struct event_fork event;
};

static RUNTIME_TLS struct forking *forking;

static void before_fork(void) {
  struct hook *hook = forking ? &forking->hook : NULL;
  if (!hook || !hook_enter(hook, CALL_fork, NULL, 0))
    return;
  forking->mode = hook_replaying() ? MODE_REPLAY : MODE_RECORD;
  forking->signal_mask = actions_change_mask(SIG_BLOCK, ~0UL);
  hook_begin(hook, NULL);
  pool_hold(hook);
  if (mappings_are_shared())
    hook_unsupported(SHARED_MEMORY);
  if (forking->mode == MODE_RECORD) {
    // The C library takes this next, and its holder may need memory.
    _IO_list_lock();
    coherence_stop_all(hook->thread);
  }
  forking->event = (struct event_fork){.child = family_expect_child(), .lanes = lanes_count()};
  hook_detail(hook, EVENT_fork, &forking->event);
  hook_step(hook);
}

static void in_parent(void) {
  if (!forking || forking->mode == MODE_OFF)
    return;
  struct hook *hook = &forking->hook;
  pool_let_go(hook);
  if (forking->mode == MODE_RECORD) {
    coherence_resume_all(hook->thread);
    _IO_list_unlock();
  }
  hook_end(hook, NULL, 0);
  actions_change_mask(SIG_SETMASK, forking->signal_mask);
  hook_leave(hook);
}

static int create_log(char *folder) {
  char *last_slash = strrchr(folder, '/');
  *last_slash = '\0';
  OS_CALL(mkdir, folder, 0700);
  *last_slash = '/';
  OS_CALL(mkdir, folder, 0700);
  char path[2 * PATH_MAX];
  char line[64];
  (void)snprintf(path, sizeof path, "%s/" TRACE_JOB_FILE, folder);
  int size = snprintf(line, sizeof line, TRACE_JOB_PREFIX "%016" PRIx64 "\n", os_now());
  int descriptor = os_open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (descriptor < 0)
    return descriptor;
  int error = os_write_at(descriptor, line, (size_t)size, 0);
  OS_CALL(close, descriptor);
  writer_forget_log();
  return error ? error : writer_create_log(folder, 0);
}

static void record_child(char *folder) {
  int error = create_log(folder);
  if (error) {
    os_message("warning: a forked child is not recorded: cannot write %s: %s", folder, os_error_text(error));
    return;
  }
  mode_start(MODE_RECORD);
  position_init_fences();
  definitions_forget();
  definitions_describe_events();
  facts_log_child();
  modules_log_again();
  labels_forget();
  choice_log();
  writer_flush_process();
  monitor_start();
}

static void replay_child(const char *folder) {
  bool was_exact = !recording.first_unsupported[0];
  // The fork failed, or the child was killed before it had a log.
  if (!recording_load_child(folder)) {
    family_release_child();
    os_exit(EXIT_SUCCESS);
  }
  // `partrace replay` has warned only of what the ranks' own logs hold.
  if (was_exact && recording.first_unsupported[0])
    os_message("warning: this replay may not be exact: a forked child used %s", recording.first_unsupported);
  if (!recording.is_whole)
    os_message("warning: the log of a forked child is cut off, so its replay ends early: %s", folder);
  mode_start(MODE_REPLAY);
}

static void in_child(void) {
  lock_forget_holders();
  if (thread_self)
    signals_forget_deferred(thread_self);
  if (!forking || forking->mode == MODE_OFF)
    return;
  struct thread *self = thread_self;
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.4000s/" TRACE_CHILDREN_FOLDER "/%" PRIu64, process_trace_folder(),
                 forking->mode == MODE_RECORD ? facts_job()->rank : recording.rank, forking->event.child);
  hook_drop_guard(&forking->hook);
  hook_forget_keys();
  regions_forget();
  pool_let_go(&forking->hook);
  _IO_list_resetlock();
  process_become_child();
  family_become_child();
  if (forking->mode == MODE_RECORD)
    record_child(folder);
  else
    replay_child(folder);
  if (mode_get() == MODE_OFF) {
    thread_detach();
  } else {
    lanes_keep_only(self, (uint32_t)forking->event.lanes);
    life_begin_alone(self);
  }
  actions_change_mask(SIG_SETMASK, forking->signal_mask);
}

void fork_init(void) {
  family_init();
  pthread_atfork(before_fork, in_parent, in_child);
}

// The parent learns the child's id only after its fork handlers, so that is a call of its own.
static pid_t log_child_id(pid_t child) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_fork_result, NULL, 0))
    return child;
  if (child < 0 && !hook_replaying())
    hook_keep_errno(&hook);
  pid_t recorded = hook_replaying() ? (pid_t)hook_await(&hook) : child;
  if (child < 0 && recorded > 0)
    hook_diverge(&hook, "a child process", "fork fails",
                 "the replay has tighter limits than the recording had");
  if (hook_replaying() && child < 0)
    family_release_child();
  else if (hook_replaying())
    family_adopt(recorded, child);
  hook_end(&hook, NULL, child);
  hook_leave(&hook);
  return recorded;
}

static pid_t fork_with(pid_t (*make_child)(void)) {
  struct forking *outer = forking;
  struct forking state = {0};
  forking = &state;
  pid_t child = make_child();
  forking = outer;
  return child && state.mode != MODE_OFF ? log_child_id(child) : child;
}

static pid_t fork_without_handlers(void) {
  before_fork();
  pid_t child = REAL(_Fork)();
  int saved_errno = errno;
  (child ? in_parent : in_child)();
  errno = saved_errno;
  return child;
}

WRAPPER pid_t fork(void) { return fork_with(REAL(fork)); }
WRAPPER pid_t _Fork(void) { return fork_with(fork_without_handlers); }

// A child that shared our memory would write to our log. The parent still waits until it execs or ends,
// which closes the pipe.
WRAPPER pid_t vfork(void) {
  int ends[2] = {-1, -1};
  if (!hook_replaying())
    OS_CALL(pipe2, ends, O_CLOEXEC);
  pid_t child = fork();
  OS_CALL(close, ends[child ? 1 : 0]);
  for (char byte = 0; child && OS_CALL(read, ends[0], &byte, 1) == -EINTR;) {
  }
  if (child)
    OS_CALL(close, ends[0]);
  return child;
}

WRAPPER int daemon(int keeps_directory, int keeps_descriptors) {
  pid_t child = fork();
  if (child > 0)
    _exit(EXIT_SUCCESS);
  if (child < 0 || setsid() < 0 || (!keeps_directory && chdir("/") != 0))
    return -1;
  if (keeps_descriptors)
    return 0;
  int nothing = open("/dev/null", O_RDWR);
  for (int number = STDIN_FILENO; nothing >= 0 && number <= STDERR_FILENO; number++)
    dup2(nothing, number);
  if (nothing > STDERR_FILENO)
    close(nothing);
  return nothing < 0 ? -1 : 0;
}
