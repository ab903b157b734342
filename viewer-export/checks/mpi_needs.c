// What an MPI call that has not returned needs from other ranks.
#include "viewer-export/checks/meetings.h"
#include "viewer-export/checks/messages.h"
#include "viewer-export/checks/wait_graph.h"

struct waiter {
  const struct wait_graph *graph;
  const struct history *history;
  struct wait_node *node;
};

static void add_helper(const struct waiter *waiter, struct need *need, uint32_t rank) {
  if (rank >= waiter->history->trace->rank_count)
    return;
  g_ptr_array_add(need->helpers, waiter->graph->ranks[rank]);
  const struct mpi_call *finish = waiter->history->ranks[rank].finish;
  if (finish && !need->related.event.thread) {
    need->related = finish->place;
    need->related_deed = "has finished, with";
  }
}

static void need_transfer(const struct waiter *waiter, const struct request *transfer) {
  if (transfer->partner || transfer->is_cancelled || transfer->source != HISTORY_ANY ||
      !messages_is_real(waiter->history, transfer) ||
      (transfer->kind == REQUEST_SEND && transfer->mode == SEND_BUFFERED))
    return;
  g_autofree char *address = history_describe(waiter->history, transfer);
  const char *what = transfer->kind == REQUEST_SEND ? "a receive for its message" : "a message";
  struct need *need =
      wait_graph_add_need(waiter->node, "%s %s", transfer->is_signal ? "the matching call" : what, address);
  const struct scope *scope = history_find_scope(waiter->history, transfer->scope);
  uint32_t own = call_rank(transfer->posted);
  if (transfer->peer != HISTORY_ANY)
    add_helper(waiter, need, (uint32_t)transfer->peer);
  for (guint i = 0; transfer->peer == HISTORY_ANY && i < scope->members->len; i++)
    if (history_are_peers(scope, i, (guint)history_place_in(scope, own)))
      add_helper(waiter, need, history_member(scope, i));
  // Another thread may cancel a receive.
  if (transfer->kind == REQUEST_RECEIVE && transfer->posted->end != HISTORY_NO_STEP)
    g_ptr_array_add(need->helpers, waiter->graph->ranks[own]);
}

static void need_meeting(const struct waiter *waiter, const struct attendance *own) {
  const struct scope *scope = own->meeting->scope;
  g_autofree char *name = history_name_scope(waiter->history, scope->id);
  for (guint i = 0; i < scope->members->len; i++) {
    const struct attendance *other = own->meeting->members[i];
    uint32_t rank = history_member(scope, i);
    if (rank < waiter->history->trace->rank_count && (!other || !meetings_agree(own, other)))
      add_helper(waiter,
                 wait_graph_add_need(waiter->node, "rank %u to join %s on %s", rank,
                                     call_name(own->request.posted), name),
                 rank);
  }
}

static bool concerns(const struct window_call *call, int32_t target) {
  return !call->peers || (call->peers->len && g_array_index(call->peers, int32_t, 0) == target);
}

// The call with which the rank holds a lock on that target, or null.
static const struct window_call *find_lock(const struct rank_history *rank, const struct scope *window,
                                           int32_t target) {
  for (guint i = rank->window_calls->len; i-- > 0;) {
    const struct window_call *call = rank->window_calls->pdata[i];
    enum call_id id = call_id(call->call);
    if (call->window != window || !concerns(call, target))
      continue;
    if (id == CALL_MPI_Win_unlock || id == CALL_MPI_Win_unlock_all)
      return NULL;
    if (id == CALL_MPI_Win_lock || id == CALL_MPI_Win_lock_all)
      return call->call->end == HISTORY_NO_STEP || call->assertion & ASSERT_NO_CHECK ? NULL : call;
  }
  return NULL;
}

static void need_window_lock(const struct waiter *waiter, const struct mpi_call *call) {
  const GPtrArray *calls = waiter->history->ranks[call_rank(call)].window_calls;
  const struct window_call *wanted = calls->len ? calls->pdata[calls->len - 1] : NULL;
  if (!wanted || wanted->call != call || !wanted->peers || !wanted->peers->len)
    return;
  int32_t target = g_array_index(wanted->peers, int32_t, 0);
  for (guint i = 0; i < wanted->window->members->len; i++) {
    const struct rank_history *rank = history_rank(waiter->history, history_member(wanted->window, i));
    const struct window_call *held = rank ? find_lock(rank, wanted->window, target) : NULL;
    if (!held || !(held->is_exclusive || wanted->is_exclusive))
      continue;
    struct need *need = wait_graph_add_need(waiter->node, "the lock on rank %d's window, held by rank %u",
                                            target, rank->process->rank);
    need->related = held->call->place;
    need->related_deed = "has taken that lock in";
    add_helper(waiter, need, rank->process->rank);
  }
}

static void need_all(const struct waiter *waiter, const struct open_mpi_call *open) {
  GPtrArray *needs = waiter->node->needs;
  waiter->node->needs_only_one = open->needs_only_one;
  if (call_id(open->call) == CALL_MPI_Win_lock)
    need_window_lock(waiter, open->call);
  for (guint i = 0; i < open->awaited->len; i++) {
    const struct request *request = open->awaited->pdata[i];
    guint before = needs->len;
    if (request && request->kind == REQUEST_MEETING)
      need_meeting(waiter, (const struct attendance *)request);
    else if (request)
      need_transfer(waiter, request);
    if (open->needs_only_one && needs->len == before) {
      g_ptr_array_set_size(needs, 0);
      return;
    }
  }
}

void mpi_needs_add(const struct wait_graph *graph, const struct history *history, struct wait_node *node) {
  const GArray *calls = history->ranks[node->thread->thread->process->rank].open_calls;
  for (guint i = 0; i < calls->len; i++) {
    const struct open_mpi_call *open = &g_array_index(calls, struct open_mpi_call, i);
    if (open->call->place.event.thread == node->thread->thread)
      need_all(&(struct waiter){graph, history, node}, open);
  }
}
