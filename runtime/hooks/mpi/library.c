// Entering and leaving MPI calls, the order of posting, and keeping MPI moving while replay waits.
#include "runtime/hooks/mpi/library.h"

#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/order/thread.h"
#include "runtime/os/system.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MISSES_PER_PROGRESS = 256, SPINS_PER_YIELD = 16, IDLER = -1 };

struct library library;

static struct lock tables;
static struct recorded_lock posting;
static RUNTIME_TLS struct hook *open_call;
static RUNTIME_TLS enum call_id last_call;

// Replay only: how many threads are in an MPI call, or IDLER while one of them does idle work.
static atomic_int callers;

static void join_callers(void) {
  for (int seen = atomic_load(&callers);; seen = atomic_load(&callers)) {
    if (seen == IDLER)
      sched_yield();
    else if (atomic_compare_exchange_weak(&callers, &seen, seen + 1))
      return;
  }
}

static void progress(void) {
  int found;
  if (library.active)
    PMPI_Iprobe(0, 0, library.silent, &found, MPI_STATUS_IGNORE);
}

// Open MPI lets any thread call it at any level, as long as calls do not overlap. Threads that are halted
// inside a wrapper count as callers, so under MPI_THREAD_MULTIPLE, where there can be several, none waits.
static void progress_while_idle(void) {
  if (library.multiple) {
    join_callers();
    progress();
    atomic_fetch_sub(&callers, 1);
    return;
  }
  int own = open_call != NULL;
  if (atomic_compare_exchange_strong(&callers, &own, IDLER)) {
    progress();
    atomic_store(&callers, own);
  }
}

void library_open(void) {
  int level;
  PMPI_Query_thread(&level);
  library.multiple = level == MPI_THREAD_MULTIPLE;
  PMPI_Comm_group(MPI_COMM_WORLD, &library.world);
  PMPI_Comm_dup(MPI_COMM_SELF, &library.silent);
  PMPI_Comm_set_errhandler(library.silent, MPI_ERRORS_RETURN);
  PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, library.silent, &library.completed);
  library.active = true;
  if (hook_replaying())
    hook_set_idle_work(progress_while_idle);
}

void library_close(void) {
  if (!library.active)
    return;
  library.active = false;
  // Idle work that saw the library active must be over before the library goes.
  atomic_thread_fence(memory_order_seq_cst);
  while (library.multiple && atomic_load(&callers) > 1)
    sched_yield();
  PMPI_Comm_free(&library.silent);
  PMPI_Group_free(&library.world);
}

struct hook *library_open_call(void) { return open_call; }
enum call_id library_last_call(void) { return last_call; }

static void warn_of_unseen_call(enum call_id call) {
  enum call_role role = call_descriptions[call].role;
  if (role == ROLE_mpi_receive || role == ROLE_mpi_immediate_receive || role == ROLE_mpi_send_receive ||
      role == ROLE_mpi_probe || role == ROLE_mpi_wait)
    hook_unsupported("receiving or waiting inside a callback of MPI");
}

bool library_enter(struct hook *hook, enum call_id call, uint64_t argument) {
  if (!hook_enter(hook, call, NULL, argument)) {
    if (open_call)
      warn_of_unseen_call(call);
    return false;
  }
  open_call = hook;
  if (hook_replaying())
    join_callers();
  audit_enter(hook);
  return true;
}

void library_leave(struct hook *hook) {
  audit_leave(hook);
  if (hook_replaying())
    atomic_fetch_sub(&callers, 1);
  open_call = NULL;
  hook_leave(hook);
}

bool library_begin(struct hook *hook, enum call_id call, uint64_t argument) {
  if (!library_enter(hook, call, argument))
    return false;
  hook_begin(hook, NULL);
  capture_begin();
  return true;
}

int library_log_end(struct hook *hook, int result) {
  last_call = hook->call;
  audit_return(result);
  capture_return(result);
  int recorded = (int)hook_end(hook, NULL, result);
  if (recorded != result) {
    char expected[32];
    char actual[32];
    snprintf(expected, sizeof expected, "MPI error code %d", recorded);
    snprintf(actual, sizeof actual, "MPI error code %d", result);
    hook_diverge(hook, expected, actual, "a file or another resource that MPI uses has changed");
  }
  return result;
}

int library_end(struct hook *hook, int result) {
  library_log_end(hook, result);
  library_leave(hook);
  return result;
}

void library_lock(void) {
  if (library.multiple)
    lock_acquire(&tables);
}

void library_unlock(void) {
  if (library.multiple)
    lock_release(&tables);
}

void library_take_turn(struct hook *hook) {
  if (library.multiple)
    hook_lock(hook, &posting);
}

void library_pass_turn(struct hook *hook) {
  if (library.multiple)
    hook_unlock(hook, &posting);
}

void library_try_turn(void) {
  if (library.multiple)
    lock_acquire(&posting.lock);
}

void library_drop_turn(void) {
  if (library.multiple)
    lock_release(&posting.lock);
}

void library_keep_turn(struct hook *hook) {
  if (library.multiple) {
    hook_follow(hook, &posting.turn);
    hook_step(hook);
  }
}

void library_pause(void) {
  progress();
  sched_yield();
}

void library_await(MPI_Request request, MPI_Status *status) {
  int complete = false;
  for (unsigned spins = 1; PMPI_Request_get_status(request, &complete, status) == MPI_SUCCESS && !complete;)
    if (spins++ % SPINS_PER_YIELD == 0)
      sched_yield();
}

bool library_replay_miss(struct hook *hook) {
  static RUNTIME_TLS unsigned misses;
  if (!hook_replaying() || !hook_poll_will_miss(hook))
    return false;
  // Peers may depend on the progress that polling makes.
  if (misses++ % MISSES_PER_PROGRESS == 0)
    progress();
  hook_poll_missed(hook);
  return true;
}

const void *library_peek(struct hook *hook, enum event_kind kind) {
  const struct event *next = hook_peek(hook);
  return next && next->kind == kind ? &next->as : NULL;
}

void *library_allocate(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) {
    os_message("out of memory in an MPI call");
    abort();
  }
  return memory;
}

void *library_grow(void *items, size_t *capacity, size_t item_size) {
  size_t count = *capacity;
  *capacity = (2 * count) + 1;
  void *larger = library_allocate(*capacity * item_size);
  if (items)
    memcpy(larger, items, count * item_size);
  free(items);
  return larger;
}
