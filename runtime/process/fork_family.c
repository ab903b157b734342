#include "runtime/process/fork_family.h"

#include "runtime/hooks/process/helper_output.h"
#include "runtime/hooks/process/spool.h"
#include "runtime/order/thread.h"
#include "runtime/os/patience.h"
#include "runtime/replay/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

// A writer may be stopped, or blocked until another member reads. The others then go on without the lock.
enum { OUTPUT_WAIT_SECONDS = 2 };

struct family {
  _Atomic uint32_t children;
  _Atomic uint64_t writes; // that have been made
  pthread_mutex_t output_lock;
};

struct child {
  struct child *next;
  pid_t recorded;
  pid_t real;
};

static struct family *family;
static bool is_child;
static _Atomic bool is_leaving;
// A replayed child counts as one more thread of its rank, so the rank and the supervisor wait for it.
static struct session_rank *rank_status;
static struct lock children_lock;
static struct child *children;

static RUNTIME_TLS bool holds_output_lock;
static RUNTIME_TLS uint64_t open_write; // counts from 1

void family_init(void) {
  static _Alignas(OS_PAGE_SIZE) char page[OS_PAGE_SIZE];
  OS_CALL(mmap, page, sizeof page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1);
  family = (struct family *)page;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  REAL(pthread_mutex_init)(&family->output_lock, &attributes);
  rank_status = recording.status;
}

bool family_is_child(void) { return is_child; }

void family_release_child(void) { rank_status->threads_with_events--; }
void family_begin_leaving(void) { is_leaving = true; }

// No supervisor watches a child. One that was killed ends here, as does one whose replay is over.
static void end_if_done(void) {
  const struct session_rank *own = recording.status;
  if (recording.control->has_diverged || OS_CALL(kill, rank_status->pid, 0) == -ESRCH)
    os_exit(STATUS_DIVERGED);
  if (!own->threads_with_events && !own->threads_not_halted && !atomic_exchange(&is_leaving, true)) {
    family_release_child();
    os_exit(EXIT_SUCCESS);
  }
}

static void lock_output(void) {
  struct timespec deadline = {0};
  OS_CALL(clock_gettime, CLOCK_REALTIME, &deadline);
  deadline.tv_sec += OUTPUT_WAIT_SECONDS;
  int error = REAL(pthread_mutex_timedlock)(&family->output_lock, &deadline);
  if (error == EOWNERDEAD)
    error = REAL(pthread_mutex_consistent)(&family->output_lock);
  holds_output_lock = !error;
}

void family_begin_output(struct hook *hook) {
  const struct event *next = hook_replaying() ? hook_peek(hook) : NULL;
  if (hook_replaying() ? !next || next->kind != EVENT_output_turn : !family || !(family->children || spool))
    return;
  if (!hook_replaying())
    lock_output();
  // A writer that is killed leaves its number to the next, so there is never a gap.
  struct event_output_turn turn = {.writes = family->writes};
  hook_detail(hook, EVENT_output_turn, &turn);
  open_write = turn.writes + 1;
  for (struct patience patience = {0}; family->writes < turn.writes; patience_wait(&patience))
    if (is_child)
      end_if_done();
  if (hook_replaying())
    rank_status->has_progressed = true;
  helper_output_begin_turn(hook);
}

void family_end_output(void) {
  helper_output_end_turn();
  for (uint64_t writes = open_write ? family->writes : 0;
       writes < open_write && !atomic_compare_exchange_weak(&family->writes, &writes, open_write);) {
  }
  if (holds_output_lock)
    REAL(pthread_mutex_unlock)(&family->output_lock);
  open_write = 0;
  holds_output_lock = false;
}

uint32_t family_expect_child(void) {
  if (hook_replaying())
    rank_status->threads_with_events++;
  else
    spool_open();
  return ++family->children;
}

void family_become_child(void) {
  is_child = true;
  children = NULL;
  hook_set_idle_work(end_if_done);
}

void family_adopt(pid_t recorded, pid_t real) {
  struct child *child = REAL(malloc)(sizeof *child);
  if (!child)
    return;
  lock_acquire(&children_lock);
  *child = (struct child){children, recorded, real};
  children = child;
  lock_release(&children_lock);
}

void family_reap(pid_t recorded) {
  lock_acquire(&children_lock);
  struct child **link = &children;
  while (*link && (*link)->recorded != recorded)
    link = &(*link)->next;
  struct child *child = *link;
  if (child)
    *link = child->next;
  lock_release(&children_lock);
  while (child && OS_CALL(wait4, child->real) == -EINTR) {
  }
  REAL(free)(child);
}
