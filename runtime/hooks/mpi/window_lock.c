// The order in which the locks of windows are granted, and the end of an exposure epoch.
#include "runtime/hooks/mpi/window.h"

enum { EXCLUSIVE_SHIFT = 32 };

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
      window_await(window, target, COUNTER_LOCKS, window_log_ticket(hook, 0),
                   is_exclusive ? 0 : EXCLUSIVE_SHIFT);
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
    uint64_t earlier =
        window_add(window, target, COUNTER_LOCKS, 1ULL << (is_exclusive ? EXCLUSIVE_SHIFT : 0));
    if (!hook_replaying())
      window_log_ticket(hook, earlier);
  }
  return result;
}

int body_MPI_Win_lock(int type, int target, int assertion, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_lock, (unsigned)target))
    return PMPI_Win_lock(type, target, assertion, handle);
  struct window *window = window_find(handle, target);
  struct locking lock = {handle, type, assertion, target, window ? target + 1 : target};
  return library_end(&hook, window ? lock_in_order(&hook, window, lock) : lock_really(&hook, lock));
}

int body_MPI_Win_lock_all(int assertion, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_lock_all, 0))
    return PMPI_Win_lock_all(assertion, handle);
  struct window *window = window_find(handle, 0);
  struct locking lock = {handle, MPI_LOCK_SHARED, assertion, 0, window ? window->communicator->size : 0};
  return library_end(&hook, window ? lock_in_order(&hook, window, lock) : lock_really(&hook, lock));
}

int body_MPI_Win_unlock(int target, MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_unlock, (unsigned)target))
    return PMPI_Win_unlock(target, handle);
  struct window *window = window_find(handle, target);
  if (window)
    window->epochs[target] = EPOCH_NONE;
  return library_end(&hook, PMPI_Win_unlock(target, handle));
}

int body_MPI_Win_unlock_all(MPI_Win handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_unlock_all, 0))
    return PMPI_Win_unlock_all(handle);
  struct window *window = window_find(handle, 0);
  for (int target = 0; window && target < window->communicator->size; target++)
    window->epochs[target] = EPOCH_NONE;
  return library_end(&hook, PMPI_Win_unlock_all(handle));
}

int body_MPI_Win_test(MPI_Win handle, int *flag) {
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
