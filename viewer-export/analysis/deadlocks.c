#include "viewer-export/analysis/deadlocks.h"

#include "viewer-export/analysis/whereabouts.h"

struct search {
  const GArray *all;
  GHashTable *visited; // a set of struct whereabouts
  GPtrArray *path;     // the threads whose waits have led here
  GPtrArray *cycles;
};

static const struct whereabouts *place_at(const struct search *search, guint index) {
  return &g_array_index(search->all, struct whereabouts, index);
}

// Any thread of a rank may answer a message, so a rank stands for a thread only if it has no other.
static bool find_blocker(const struct search *search, struct blocker blocker, guint *index) {
  guint matches = 0;
  for (guint i = 0; i < search->all->len; i++) {
    const struct trace_thread *thread = place_at(search, i)->thread;
    if (thread->process->rank == blocker.rank &&
        (blocker.thread == BLOCKER_ANY_THREAD || blocker.thread == thread->number)) {
      *index = i;
      matches++;
    }
  }
  return matches == 1;
}

static void visit(struct search *search, guint index) {
  const struct whereabouts *place = place_at(search, index);
  guint start = 0;
  if (g_ptr_array_find(search->path, place->thread, &start)) {
    GPtrArray *cycle = g_ptr_array_copy(search->path, NULL, NULL);
    g_ptr_array_add(search->cycles, g_ptr_array_remove_range(cycle, 0, start));
    return;
  }
  if (!place->is_at_end || place->activity != ACTIVITY_IN_CALL ||
      !g_hash_table_add(search->visited, (void *)place))
    return;
  g_ptr_array_add(search->path, (void *)place->thread);
  g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < place->blockers->len; i++) {
    guint next = 0;
    if (find_blocker(search, g_array_index(place->blockers, struct blocker, i), &next) &&
        g_hash_table_add(followed, (void *)place_at(search, next)))
      visit(search, next);
  }
  g_ptr_array_remove_index(search->path, search->path->len - 1);
}

GPtrArray *deadlocks_find(const GArray *whereabouts) {
  g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  struct search search = {whereabouts, visited, path,
                          g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
  for (guint i = 0; i < whereabouts->len; i++)
    visit(&search, i);
  return search.cycles;
}
