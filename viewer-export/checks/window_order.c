// Ranks also order themselves through windows: by locks that exclude each other, and by flags that one writes
// and another reads. The log has no values, so a reader follows every write that it may have seen.
#include "viewer-export/checks/windows.h"

enum { MAX_LINKS = 1000 * 1000 };

struct linker {
  struct history *history;
  guint count;
  GHashTable *latest; // listening rank and telling rank -> the last call that is linked at this part
  guint *horizons;    // by listening rank: the spans of this part before this one count as seen
};

static uint64_t time_of(const struct mpi_call *call) { return call ? call->place.event.time : UINT64_MAX; }

static void link_calls(struct linker *linker, const struct mpi_call *teller, struct mpi_call *listener) {
  if (!teller || call_rank(teller) == call_rank(listener) || ++linker->count > MAX_LINKS)
    return;
  struct request *pair = history_allocate(linker->history, 2 * sizeof *pair);
  pair[1] = (struct request){.posted = (struct mpi_call *)teller, .kind = REQUEST_SEND};
  pair[0] = (struct request){listener, listener, listener->completed, &pair[1], .kind = REQUEST_RECEIVE};
  listener->completed = pair;
}

static int compare_unlocks(const void *left, const void *right) {
  uint64_t first = time_of((*(struct window_call *const *)left)->completed);
  uint64_t second = time_of((*(struct window_call *const *)right)->completed);
  return (first > second) - (first < second);
}

// Locks that exclude each other were granted in the order in which they were given back.
static void link_locks(struct linker *linker, GPtrArray *locks) {
  g_ptr_array_sort(locks, compare_unlocks);
  const struct window_call *exclusive = NULL;
  for (guint i = 0, first_shared = 0; i < locks->len; i++) {
    const struct window_call *lock = locks->pdata[i];
    link_calls(linker, exclusive ? exclusive->completed : NULL, lock->call);
    if (!lock->is_exclusive)
      continue;
    for (; first_shared < i; first_shared++)
      link_calls(linker, ((const struct window_call *)locks->pdata[first_shared])->completed, lock->call);
    first_shared++;
    exclusive = lock;
  }
}

// The key of a window's part, or with HISTORY_ANY of the window itself.
static const void *key_of(const struct scope *window, int32_t target) {
  int place = history_place_in(window, target);
  return place < 0 ? (const void *)window : &window->parts[place];
}

static int32_t locked_target(const struct window_call *step) {
  bool names_one = call_id(step->call) == CALL_MPI_Win_lock && step->peers && step->peers->len;
  return names_one ? g_array_index(step->peers, int32_t, 0) : HISTORY_ANY;
}

static void add_to_group(GHashTable *groups, const void *key, const struct window_call *step) {
  GPtrArray *group = g_hash_table_lookup(groups, key);
  if (!group)
    g_hash_table_insert(groups, (gpointer)key, group = g_ptr_array_new());
  g_ptr_array_add(group, (gpointer)step);
}

static void link_all_locks(struct linker *linker, GHashTable *locks) {
  GHashTableIter all;
  g_hash_table_iter_init(&all, locks);
  for (void *group; g_hash_table_iter_next(&all, NULL, &group);) {
    GPtrArray *own = group;
    bool has_exclusive = false;
    for (guint i = 0; i < own->len; i++)
      has_exclusive |= ((const struct window_call *)own->pdata[i])->is_exclusive;
    if (!has_exclusive)
      continue;
    GPtrArray *on_all = g_hash_table_lookup(locks, ((const struct window_call *)own->pdata[0])->window);
    if (on_all)
      g_ptr_array_extend(own, on_all, NULL, NULL);
    link_locks(linker, own);
  }
}

// The call has read `bytes` by the time at which its rank's next one begins.
static void link_writes(struct linker *linker, struct part_use *part, struct mpi_call *listener,
                        const struct span *bytes, bool is_own_atomic) {
  const GPtrArray *steps = linker->history->ranks[call_rank(listener)].steps;
  uint64_t limit = time_of(listener->end < steps->len - 1 ? steps->pdata[listener->end + 1] : NULL);
  struct span *spans = (void *)part->spans->data;
  guint end = 0;
  for (guint beyond = part->spans->len; end < beyond;) {
    guint middle = (end + beyond) / 2;
    if (time_of(spans[middle].access->call) < limit)
      end = middle + 1;
    else
      beyond = middle;
  }
  // Writes that are now too old to be compared count as seen, whatever their bytes. That only hides races.
  guint horizon = end - MIN(end, WINDOWS_MAX_RIVALS);
  guint *passed = &linker->horizons[call_rank(listener)];
  guint oldest = MIN(*passed, horizon);
  *passed = horizon;
  uint32_t last_rank = UINT32_MAX;
  for (guint i = end; i-- > oldest;) {
    const struct mpi_call *teller = spans[i].access->call;
    if (!span_writes(&spans[i]) || (i >= horizon && !spans_overlap(&spans[i], bytes)) || teller == listener)
      continue;
    if (is_own_atomic && span_is_atomic(&spans[i]) && !spans[i].seen_by)
      spans[i].seen_by = listener;
    if (call_rank(teller) == last_rank || call_rank(teller) == call_rank(listener))
      continue;
    last_rank = call_rank(teller);
    void *key = GSIZE_TO_POINTER((uint64_t)call_rank(listener) << 32 | last_rank);
    const struct mpi_call *linked = g_hash_table_lookup(linker->latest, key);
    if (linked && linked->begin >= teller->begin)
      continue;
    g_hash_table_insert(linker->latest, key, (gpointer)teller);
    link_calls(linker, teller, listener);
  }
}

// Whether it looks twice from one place, and waits for no other rank in between.
static bool polls(const struct rank_history *rank, const GPtrArray *looks) {
  for (guint i = 1; looks && i < looks->len; i++) {
    const struct mpi_call *first = ((const struct window_call *)looks->pdata[i - 1])->call;
    const struct mpi_call *second = ((const struct window_call *)looks->pdata[i])->call;
    uint32_t step = first->begin;
    while (step < second->begin && !((const struct mpi_call *)rank->steps->pdata[step])->completed)
      step++;
    if (step == second->begin && first->place.site == second->place.site)
      return true;
  }
  return false;
}

static void forget_listeners(struct linker *linker) {
  g_hash_table_remove_all(linker->latest);
  memset(linker->horizons, 0, linker->history->trace->rank_count * sizeof *linker->horizons);
}

static void link_readers(struct linker *linker, struct part_use *part, const GPtrArray *looks) {
  forget_listeners(linker);
  for (guint i = 0; i < part->spans->len && linker->count <= MAX_LINKS; i++) {
    const struct span *span = &g_array_index(part->spans, struct span, i);
    struct mpi_call *call = span->access->call;
    if (span->access->is_passive && span->access->received_bytes)
      link_writes(linker, part, call, span,
                  span_is_atomic(span) && call_rank(call) == part->owner->process->rank);
  }
  forget_listeners(linker);
  for (guint i = 0; looks && i < looks->len && linker->count <= MAX_LINKS; i++)
    link_writes(linker, part, ((const struct window_call *)looks->pdata[i])->call,
                &(struct span){.first = INT64_MIN, .end = INT64_MAX}, false);
}

// A look is a call after which a rank's loads may see what others have written to its part in passing.
static void sort_calls(const struct rank_history *rank, GHashTable *locks, GHashTable *looks) {
  for (guint i = 0; i < rank->window_calls->len; i++) {
    const struct window_call *step = rank->window_calls->pdata[i];
    enum call_id id = call_id(step->call);
    int32_t own = (int32_t)call_rank(step->call);
    int32_t target = locked_target(step);
    if (step->call->end == HISTORY_NO_STEP || step->call->is_wrong)
      continue;
    if ((target != HISTORY_ANY || id == CALL_MPI_Win_lock_all) && !(step->assertion & ASSERT_NO_CHECK))
      add_to_group(locks, key_of(step->window, target), step);
    if (id == CALL_MPI_Win_sync || (target == own && !step->is_exclusive))
      add_to_group(looks, key_of(step->window, own), step);
  }
}

static const GPtrArray *looks_at(GHashTable *looks, const struct part_use *part) {
  return g_hash_table_lookup(looks, key_of(part->window, (int32_t)part->owner->process->rank));
}

void window_order_link(struct history *history, GPtrArray *parts) {
  g_autoptr(GHashTable) locks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GHashTable) looks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
  g_autofree guint *horizons = g_new0(guint, history->trace->rank_count);
  struct linker linker = {history, 0, latest, horizons};
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    sort_calls(&history->ranks[rank], locks, looks);
  for (guint i = 0; i < parts->len; i++) {
    struct part_use *part = parts->pdata[i];
    part->is_polled = polls(part->owner, looks_at(looks, part));
  }
  link_all_locks(&linker, locks);
  for (guint i = 0; i < parts->len; i++)
    link_readers(&linker, parts->pdata[i], looks_at(looks, parts->pdata[i]));
  if (linker.count <= MAX_LINKS)
    return; // NOLINT(clang-analyzer-unix.Malloc): it does not know g_autofree
  findings_skip(history->findings, FINDING_BIT(buffer_race),
                "ranks have passed locks or values through windows more than %d times", MAX_LINKS);
  for (guint i = 0; i < parts->len; i++)
    ((struct part_use *)parts->pdata[i])->lacks_order = true;
}
