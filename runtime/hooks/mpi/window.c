// Creating windows, and the order in which their locks are granted.
#include "runtime/hooks/mpi/window.h"

#include <stdlib.h>
#include <string.h>

enum counter {
  COUNTER_LOCKS,   // granted so far: exclusive ones in the high half, shared ones in the low half
  COUNTER_TICKETS, // accesses that have queued
  COUNTER_SERVED,  // accesses that are complete
  COUNTER_COUNT
};

enum { EXCLUSIVE_SHIFT = 32 };

// Windows are created and freed even when nothing is recorded, so this does not rely on the library's lock.
static struct lock windows_lock;
static struct handles windows;

static uint64_t add_to(const struct window *window, int target, enum counter counter, uint64_t amount) {
  uint64_t before;
  PMPI_Fetch_and_op(&amount, &before, MPI_UINT64_T, target, counter, MPI_SUM, window->counters);
  PMPI_Win_flush(target, window->counters);
  return before;
}

static uint64_t log_ticket(struct hook *hook, uint64_t ticket) {
  struct event_mpi_ticket event = {.ticket = ticket};
  hook_detail(hook, EVENT_mpi_ticket, &event);
  return event.ticket;
}

// Ignores the counter's lowest `shift` bits.
static void await_counter(const struct window *window, int target, enum counter counter, uint64_t value,
                          int shift) {
  while (add_to(window, target, counter, 0) >> shift < value >> shift)
    library_pause();
}

// A ticket is logged only once it is served, so that a killed rank leaves no gap in the sequence.
void window_take_turn(struct hook *hook, struct window *window, int target) {
  uint64_t ticket = hook_replaying() ? log_ticket(hook, 0) : add_to(window, target, COUNTER_TICKETS, 1);
  await_counter(window, target, COUNTER_SERVED, ticket, 0);
  if (!hook_replaying())
    log_ticket(hook, ticket);
}

void window_pass_turn(struct window *window, int target) { add_to(window, target, COUNTER_SERVED, 1); }

static struct window *find(MPI_Win handle) {
  lock_acquire(&windows_lock);
  struct window *window = handles_find(&windows, handle);
  lock_release(&windows_lock);
  return window;
}

struct window *window_find(MPI_Win handle, int target) {
  struct window *window = find(handle);
  return window && window->id && target >= 0 && target < window->communicator->size ? window : NULL;
}

// All members must make the twin, whether they record or not. With several programs in the job, some may
// lack these wrappers.
static bool all_ranks_are_wrapped(void) {
  const char *programs = getenv("OMPI_NUM_APP_CTX");
  return !programs || strcmp(programs, "1") == 0;
}

// The twin of a shared window is shared too, since its accesses need no help from the target.
static struct window *add_window(MPI_Comm comm, MPI_Win handle) {
  int *flavor;
  int is_known;
  PMPI_Win_get_attr(handle, MPI_WIN_CREATE_FLAVOR, &flavor, &is_known);
  bool is_shared = is_known && *flavor == MPI_WIN_FLAVOR_SHARED;
  struct window *window = library_allocate(sizeof *window);
  uint64_t *counters;
  if ((is_shared ? PMPI_Win_allocate_shared : PMPI_Win_allocate)(COUNTER_COUNT * sizeof *counters, sizeof *counters, MPI_INFO_NULL, comm, &counters,
                        &window->counters) != MPI_SUCCESS) {
    free(window);
    return NULL;
  }
  memset(counters, 0, COUNTER_COUNT * sizeof *counters);
  PMPI_Win_lock_all(MPI_MODE_NOCHECK, window->counters);
  PMPI_Win_sync(window->counters);
  PMPI_Barrier(comm);
  lock_acquire(&windows_lock);
  handles_add(&windows, &window->entry, handle);
  lock_release(&windows_lock);
  return window;
}

// `hook` is null if the call passes through.
static int finish_creation(struct hook *hook, MPI_Comm comm, const MPI_Win *handle, int result) {
  struct window *window = result == MPI_SUCCESS && all_ranks_are_wrapped() ? add_window(comm, *handle) : NULL;
  if (!hook)
    return result;
  if (window) {
    window->communicator = communicator_acquire(comm);
    window->id = communicator_next_birth(window->communicator);
    window->epochs = library_allocate(window->communicator->size + 1);
  }
  if (result == MPI_SUCCESS && !(window && window->id))
    hook_unsupported("one-sided communication between several programs, or on an unseen communicator");
  return library_end(hook, result);
}

#define CREATOR(name, parameters, arguments)                                                                 \
  WRAPPER int name(UNWRAP parameters, MPI_Win *handle) {                                                     \
    struct hook hook;                                                                                        \
    bool hooked = library_begin(&hook, CALL_##name, 0);                                                      \
    return finish_creation(hooked ? &hook : NULL, comm, handle, P##name(UNWRAP arguments, handle));          \
  }

CREATOR(MPI_Win_create, (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm),
        (base, size, unit, info, comm))
CREATOR(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm), (info, comm))
CREATOR(MPI_Win_allocate, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base),
        (size, unit, info, comm, base))
CREATOR(MPI_Win_allocate_shared, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base),
        (size, unit, info, comm, base))

WRAPPER int MPI_Win_free(MPI_Win *handle) {
  struct hook hook;
  bool hooked = library_begin(&hook, CALL_MPI_Win_free, 0);
  struct window *window = handle ? find(*handle) : NULL;
  int result = PMPI_Win_free(handle);
  if (window && result == MPI_SUCCESS) {
    lock_acquire(&windows_lock);
    handles_remove(&windows, &window->entry);
    lock_release(&windows_lock);
    PMPI_Win_unlock_all(window->counters);
    PMPI_Win_free(&window->counters);
    if (window->communicator)
      communicator_release(window->communicator);
    free((void *)window->epochs);
    free(window);
  }
  return hooked ? library_end(&hook, result) : result;
}

// A lock on the targets from `first` to before `end`.
struct locking {
  MPI_Win handle;
  int type;
  int assertion;
  int first;
  int end;
};

static int lock_really(const struct hook *hook, struct locking lock) {
  return hook->call == CALL_MPI_Win_lock_all
             ? PMPI_Win_lock_all(lock.assertion, lock.handle)
             : PMPI_Win_lock(lock.type, lock.first, lock.assertion, lock.handle);
}

// An exclusive lock follows all earlier ones, a shared lock just the exclusive ones.
static int lock_in_order(struct hook *hook, struct window *window, struct locking lock) {
  bool is_exclusive = lock.type == MPI_LOCK_EXCLUSIVE;
  bool is_ordered = !(lock.assertion & MPI_MODE_NOCHECK);
  if (is_ordered && hook_replaying() && !library_peek(hook, EVENT_end))
    for (int target = lock.first; target < lock.end; target++)
      await_counter(window, target, COUNTER_LOCKS, log_ticket(hook, 0), is_exclusive ? 0 : EXCLUSIVE_SHIFT);
  int result = lock_really(hook, lock);
  if (result != MPI_SUCCESS)
    return result;
  // MPI may put off taking a lock until it is needed.
  for (int target = lock.first; is_ordered && target < lock.end; target++)
    PMPI_Win_flush(target, lock.handle);
  for (int target = lock.first; target < lock.end; target++) {
    window->epochs[target] = is_exclusive ? EPOCH_EXCLUSIVE : EPOCH_SHARED;
    if (!is_ordered)
      continue;
    uint64_t earlier = add_to(window, target, COUNTER_LOCKS, 1ULL << (is_exclusive ? EXCLUSIVE_SHIFT : 0));
    if (!hook_replaying())
      log_ticket(hook, earlier);
  }
  return result;
}

WRAPPER int MPI_Win_lock(int type, int target, int assertion, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_lock, (unsigned)target))
    return PMPI_Win_lock(type, target, assertion, handle);
  struct window *window = window_find(handle, target);
  struct locking lock = {handle, type, assertion, target, window ? target + 1 : target};
  return library_end(&hook, window ? lock_in_order(&hook, window, lock) : lock_really(&hook, lock));
}

WRAPPER int MPI_Win_lock_all(int assertion, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_lock_all, 0))
    return PMPI_Win_lock_all(assertion, handle);
  struct window *window = window_find(handle, 0);
  struct locking lock = {handle, MPI_LOCK_SHARED, assertion, 0, window ? window->communicator->size : 0};
  return library_end(&hook, window ? lock_in_order(&hook, window, lock) : lock_really(&hook, lock));
}

WRAPPER int MPI_Win_unlock(int target, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_unlock, (unsigned)target))
    return PMPI_Win_unlock(target, handle);
  struct window *window = window_find(handle, target);
  if (window)
    window->epochs[target] = EPOCH_NONE;
  return library_end(&hook, PMPI_Win_unlock(target, handle));
}

WRAPPER int MPI_Win_unlock_all(MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_unlock_all, 0))
    return PMPI_Win_unlock_all(handle);
  struct window *window = window_find(handle, 0);
  for (int target = 0; window && target < window->communicator->size; target++)
    window->epochs[target] = EPOCH_NONE;
  return library_end(&hook, PMPI_Win_unlock_all(handle));
}

WRAPPER int MPI_Win_test(MPI_Win handle, int *flag) {
  struct hook hook;
  if (!flag || !library_enter(&hook, CALL_MPI_Win_test, 0))
    return PMPI_Win_test(handle, flag);
  int result = MPI_SUCCESS;
  if (hook_replaying())
    *flag = !library_replay_miss(&hook);
  else if ((result = PMPI_Win_test(handle, flag)) == MPI_SUCCESS && !*flag)
    hook_poll_missed(&hook);
  if (result != MPI_SUCCESS || *flag) {
    hook_begin(&hook, NULL);
    result = library_log_end(&hook, hook_replaying() ? PMPI_Win_wait(handle) : result);
  }
  library_leave(&hook);
  return result;
}
