#include "viewer-export/checks/walk.h"

struct walker {
  uint32_t step;                 // the next one
  const struct request *cleared; // the last request of that step's call that is no obstacle any more
  struct obstacle obstacle;
  GSList *waiters; // ranks to try again when this one has moved
  guint visit;
};

const struct mpi_call *walk_await(const struct walk *walk, const struct mpi_call *call) {
  return walk->walkers[call_rank(call)].step > call->begin ? NULL : call;
}

const struct mpi_call *walk_await_all(const struct walk *walk, struct meeting *meeting) {
  for (; meeting->passed_members < meeting->scope->members->len; meeting->passed_members++) {
    const struct attendance *member = meeting->members[meeting->passed_members];
    if (member && walk_await(walk, member->request.posted))
      return member->request.posted;
  }
  return NULL;
}

static bool can_return(struct walk *walk, struct walker *walker, const struct mpi_call *call) {
  for (const struct request *request = walker->cleared ? walker->cleared->next : call->completed; request;
       request = request->next) {
    walker->obstacle = (struct obstacle){request, walk->find_awaited(walk, request)};
    if (walker->obstacle.awaited)
      return false;
    walker->cleared = request;
  }
  return true;
}

static void advance(struct walk *walk, uint32_t rank, GQueue *ready) {
  struct walker *walker = &walk->walkers[rank];
  const GPtrArray *steps = walk->history->ranks[rank].steps;
  uint32_t start = walker->step;
  walker->obstacle.awaited = NULL;
  for (; walker->step < steps->len; walker->step++, walker->cleared = NULL) {
    const struct mpi_call *call = steps->pdata[walker->step];
    if (call->end == walker->step && !can_return(walk, walker, call))
      break;
    if (walk->pass)
      walk->pass(walk, call, walker->step);
  }
  for (; walker->step != start && walker->waiters;
       walker->waiters = g_slist_delete_link(walker->waiters, walker->waiters))
    g_queue_push_tail(ready, walker->waiters->data);
  if (walker->obstacle.awaited) {
    struct walker *other = &walk->walkers[call_rank(walker->obstacle.awaited)];
    other->waiters = g_slist_prepend(other->waiters, GUINT_TO_POINTER(rank));
  }
}

// When no rank can move, each that is held up waits for another such rank. Returns the rank that is let go.
static uint32_t break_cycle(struct walk *walk, uint32_t rank, guint visit) {
  for (; walk->walkers[rank].visit != visit; rank = call_rank(walk->walkers[rank].obstacle.awaited))
    walk->walkers[rank].visit = visit;
  g_autoptr(GArray) cycle = g_array_new(false, false, sizeof(struct obstacle));
  for (uint32_t member = rank; !cycle->len || member != rank;
       member = call_rank(walk->walkers[member].obstacle.awaited))
    g_array_append_val(cycle, walk->walkers[member].obstacle);
  struct obstacle chosen =
      g_array_index(cycle, struct obstacle, walk->break_cycle ? walk->break_cycle(walk, cycle) : 0);
  rank = call_rank(chosen.request->completed);
  struct walker *other = &walk->walkers[call_rank(chosen.awaited)];
  other->waiters = g_slist_remove(other->waiters, GUINT_TO_POINTER(rank));
  walk->walkers[rank].cleared = chosen.request;
  return rank;
}

static void reset_meetings(const struct history *history) {
  g_autoptr(GList) scopes = history_list_scopes(history);
  for (const GList *item = scopes; item; item = item->next) {
    const GPtrArray *meetings = ((const struct scope *)item->data)->meetings;
    for (guint i = 0; i < meetings->len; i++)
      ((struct meeting *)meetings->pdata[i])->passed_members = 0;
  }
}

void walk_run(struct walk *walk) {
  uint32_t count = walk->history->trace->rank_count;
  walk->walkers = g_new0(struct walker, count);
  reset_meetings(walk->history);
  GQueue ready = G_QUEUE_INIT;
  for (uint32_t rank = 0; rank < count; rank++)
    g_queue_push_tail(&ready, GUINT_TO_POINTER(rank));
  for (guint held_up = 0, visit = 1; held_up < count; visit++) {
    while (ready.length)
      advance(walk, GPOINTER_TO_UINT(g_queue_pop_head(&ready)), &ready);
    while (held_up < count && !walk->walkers[held_up].obstacle.awaited)
      held_up++;
    if (held_up < count)
      g_queue_push_tail(&ready, GUINT_TO_POINTER(break_cycle(walk, held_up, visit)));
  }
  g_clear_pointer(&walk->walkers, g_free);
}
