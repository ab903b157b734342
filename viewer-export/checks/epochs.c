// Follows the epochs of each rank on each window.
#include "viewer-export/checks/windows.h"

// Each member is the call that opened the epoch, or null.
struct epochs {
  struct findings *findings;
  const struct window_call *fence;
  const struct window_call *fenced_access; // the first since that fence
  const struct window_call *interlude;     // the last epoch of another kind since that fence
  const struct window_call *start;
  const struct window_call *post;
  const struct window_call *lock_all;
  GHashTable *locks;   // target -> struct window_call
  GHashTable *pending; // target -> GPtrArray of the accesses that are not complete
};

static void free_epochs(void *untyped) {
  struct epochs *epochs = untyped;
  g_hash_table_unref(epochs->locks);
  g_hash_table_unref(epochs->pending);
  g_free(epochs);
}

static void report(const struct epochs *epochs, const struct mpi_call *call, const char *text,
                   const struct window_call *earlier) {
  struct finding *finding = finding_new(FINDING_epoch, "%s: %s", call_name(call), text);
  place_add(finding, &call->place, "calls %s", call_name(call));
  if (earlier)
    place_add(finding, &earlier->call->place, "has called %s", call_name(earlier->call));
  findings_add(epochs->findings, finding);
}

static const struct window_call *lock_on(const struct epochs *epochs, int32_t target) {
  return epochs->lock_all ? epochs->lock_all : g_hash_table_lookup(epochs->locks, GINT_TO_POINTER(target));
}

static const struct window_call *any_lock(const struct epochs *epochs) {
  void *lock = (void *)epochs->lock_all;
  GHashTableIter all;
  g_hash_table_iter_init(&all, epochs->locks);
  g_hash_table_iter_next(&all, NULL, &lock);
  return lock;
}

static bool names(const struct window_call *call, int32_t peer) {
  for (guint i = 0; call->peers && i < call->peers->len; i++)
    if (g_array_index(call->peers, int32_t, i) == peer)
      return true;
  return false;
}

// Locally, only what fetches is known to be complete at the target.
static void complete_some(GPtrArray *pending, const struct mpi_call *call) {
  bool is_local = call_id(call) == CALL_MPI_Win_flush_local || call_id(call) == CALL_MPI_Win_flush_local_all;
  guint kept = 0;
  for (guint i = 0; pending && i < pending->len; i++) {
    struct window_call *access = pending->pdata[i];
    if (is_local && !access->received_bytes)
      pending->pdata[kept++] = access;
    else
      access->completed = call;
  }
  if (pending)
    g_ptr_array_set_size(pending, (gint)kept);
}

static void complete_all(const struct epochs *epochs, const struct mpi_call *call) {
  GHashTableIter all;
  g_hash_table_iter_init(&all, epochs->pending);
  for (void *pending; g_hash_table_iter_next(&all, NULL, &pending);)
    complete_some(pending, call);
}

static void follow_access(struct epochs *epochs, struct window_call *access) {
  const struct window_call *lock = lock_on(epochs, access->target);
  const struct window_call *other = epochs->start ? epochs->start : any_lock(epochs);
  bool is_started = epochs->start && names(epochs->start, access->target);
  if (!lock && !is_started && (other || !epochs->fence)) {
    report(epochs, access->call, other ? "the open epoch does not include its target" : "no epoch is open",
           other);
    return;
  }
  if (!lock && g_str_has_prefix(call_name(access->call), "MPI_R"))
    report(epochs, access->call, "a call with a request needs a lock on its target", NULL);
  if (!lock && !is_started && epochs->interlude)
    report(epochs, access->call, "an epoch of another kind has come after the fence that should open its own",
           epochs->interlude);
  if (!lock && !is_started && !epochs->fenced_access)
    epochs->fenced_access = access;
  access->is_passive = lock;
  access->is_exclusive = lock && lock->is_exclusive;
  GPtrArray *pending = g_hash_table_lookup(epochs->pending, GINT_TO_POINTER(access->target));
  if (!pending)
    g_hash_table_insert(epochs->pending, GINT_TO_POINTER(access->target), pending = g_ptr_array_new());
  g_ptr_array_add(pending, access);
}

// A fence begins an epoch only if accesses follow it.
static void require_closed(const struct epochs *epochs, const struct mpi_call *call,
                           const struct window_call *open) {
  if (open)
    report(epochs, call, "an earlier epoch is still open", open);
  else if (epochs->fenced_access)
    report(epochs, call, "no fence has completed an earlier access", epochs->fenced_access);
}

static const struct window_call *any_open(const struct epochs *epochs) {
  if (epochs->start)
    return epochs->start;
  return epochs->post ? epochs->post : any_lock(epochs);
}

static void follow_fence(struct epochs *epochs, const struct window_call *fence) {
  if (epochs->fenced_access && fence->assertion & ASSERT_NO_PRECEDE)
    report(epochs, fence->call, "it asserts MPI_MODE_NOPRECEDE, but completes an access",
           epochs->fenced_access);
  epochs->fenced_access = epochs->interlude = NULL;
  require_closed(epochs, fence->call, any_open(epochs));
  epochs->fence = fence->assertion & ASSERT_NO_SUCCEED ? NULL : fence;
  complete_all(epochs, fence->call);
}

static void follow_targeted(struct epochs *epochs, const struct window_call *step) {
  if (!step->peers || !step->peers->len)
    return;
  const struct mpi_call *call = step->call;
  int32_t target = g_array_index(step->peers, int32_t, 0);
  void *key = GINT_TO_POINTER(target);
  if (call_id(call) == CALL_MPI_Win_lock) {
    require_closed(epochs, call, epochs->start ? epochs->start : lock_on(epochs, target));
    g_hash_table_insert(epochs->locks, key, (gpointer)step);
    epochs->interlude = step;
    return;
  }
  struct window_call *lock = g_hash_table_lookup(epochs->locks, key);
  if (lock && call_id(call) == CALL_MPI_Win_unlock)
    lock->completed = call;
  if (call_id(call) == CALL_MPI_Win_unlock ? !g_hash_table_remove(epochs->locks, key)
                                           : !lock_on(epochs, target))
    report(epochs, call, "MPI_Win_lock has not locked its target", NULL);
  complete_some(g_hash_table_lookup(epochs->pending, key), call);
}

static void close_epoch(struct epochs *epochs, const struct mpi_call *call, const struct window_call **epoch,
                        const char *complaint) {
  if (!*epoch)
    report(epochs, call, complaint, NULL);
  else
    ((struct window_call *)*epoch)->completed = call;
  *epoch = NULL;
}

static void follow(struct epochs *epochs, struct window_call *step) {
  const struct mpi_call *call = step->call;
  switch (call_id(call)) {
  case CALL_MPI_Win_fence:
    follow_fence(epochs, step);
    break;
  case CALL_MPI_Win_lock:
  case CALL_MPI_Win_unlock:
  case CALL_MPI_Win_flush:
  case CALL_MPI_Win_flush_local:
    follow_targeted(epochs, step);
    break;
  case CALL_MPI_Win_lock_all:
  case CALL_MPI_Win_start:
    require_closed(epochs, call, epochs->start ? epochs->start : any_lock(epochs));
    *(call_id(call) == CALL_MPI_Win_start ? &epochs->start : &epochs->lock_all) = epochs->interlude = step;
    break;
  case CALL_MPI_Win_post:
    require_closed(epochs, call, epochs->post);
    epochs->post = step;
    break;
  case CALL_MPI_Win_unlock_all:
    close_epoch(epochs, call, &epochs->lock_all, "MPI_Win_lock_all has not been called");
    complete_all(epochs, call);
    break;
  case CALL_MPI_Win_complete:
    close_epoch(epochs, call, &epochs->start, "MPI_Win_start has not been called");
    complete_all(epochs, call);
    break;
  case CALL_MPI_Win_wait:
  case CALL_MPI_Win_test:
    close_epoch(epochs, call, &epochs->post, "MPI_Win_post has not been called");
    break;
  case CALL_MPI_Win_flush_all:
  case CALL_MPI_Win_flush_local_all:
    if (!any_lock(epochs))
      report(epochs, call, "no target is locked", NULL);
    complete_all(epochs, call);
    break;
  default:
    if (step->is_access)
      follow_access(epochs, step);
  }
}

static void check_rank(const struct history *history, const struct rank_history *rank) {
  g_autoptr(GHashTable) by_window = g_hash_table_new_full(NULL, NULL, NULL, free_epochs);
  for (guint i = 0; i < rank->window_calls->len; i++) {
    struct window_call *step = rank->window_calls->pdata[i];
    struct epochs *epochs = g_hash_table_lookup(by_window, step->window);
    if (!epochs) {
      struct epochs fresh = {history->findings, .locks = g_hash_table_new(NULL, NULL),
                             .pending =
                                 g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
      g_hash_table_insert(by_window, (gpointer)step->window, epochs = g_memdup2(&fresh, sizeof fresh));
    }
    follow(epochs, step);
    if (call_id(step->call) == CALL_MPI_Win_free) {
      require_closed(epochs, step->call, any_open(epochs));
      g_hash_table_remove(by_window, step->window);
    }
  }
  g_autoptr(GList) unfreed = rank->finish ? g_hash_table_get_values(by_window) : NULL;
  for (const GList *item = unfreed; item; item = item->next)
    require_closed(item->data, rank->finish, any_open(item->data));
}

void epochs_check(const struct history *history) {
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    check_rank(history, &history->ranks[rank]);
}
