#include "viewer-export/checks/order.h"

#include "viewer-export/checks/walk.h"

// A clock has, for each rank, how many of its steps are known to have happened. Steps share a clock until it
// changes, so a rank's own entry in it is out of date.
struct order {
  struct history *history;
  uint32_t rank_count;
  const uint32_t ***clocks; // by rank and step
  const uint32_t *zero;
  uint32_t *draft; // for the step that is being passed
  size_t bytes;
};

typedef const struct mpi_call *visitor(struct walk *walk, const struct mpi_call *call);

static bool is_scan(const struct mpi_call *call) { return strstr(call_name(call), "can"); }

static bool needs_all(const struct attendance *own) {
  const struct list *in = &own->receives;
  const struct mpi_call *call = own->request.posted;
  if (!in->count)
    return !own->sends.count && (own->root == HISTORY_ANY || call_id(call) == CALL_MPI_Intercomm_create) &&
           !strstr(call_name(call), "eighbor");
  return in->items[SHARE_PEER] == HISTORY_ANY && in->items[SHARE_BYTES] && !is_scan(call) &&
         (own->root == HISTORY_ANY || (uint32_t)own->root == call_rank(call));
}

// A rank waits for those whose data it gets. Stops at the first result of `visit` that is not null.
static const struct mpi_call *visit_senders(struct walk *walk, const struct attendance *own, visitor *visit) {
  const struct meeting *meeting = own->meeting;
  const struct mpi_call *found = NULL;
  for (guint i = 0; is_scan(own->request.posted) && i < own->member && !found; i++)
    found = meeting->members[i] ? visit(walk, meeting->members[i]->request.posted) : NULL;
  for (size_t i = 0; i < own->receives.count && !found; i += SHARE_ITEMS) {
    const int64_t *share = &own->receives.items[i];
    int place =
        history_place_in(meeting->scope, share[SHARE_PEER] == HISTORY_ANY ? own->root : share[SHARE_PEER]);
    if (place >= 0 && share[SHARE_BYTES] && meeting->members[place])
      found = visit(walk, meeting->members[place]->request.posted);
  }
  return found;
}

static bool follows_partner(const struct request *request) {
  return request->partner && (request->kind != REQUEST_SEND || request->mode == SEND_SYNCHRONOUS);
}

static const struct mpi_call *await(struct walk *walk, const struct mpi_call *call) {
  return walk_await(walk, call);
}

static const struct mpi_call *find_awaited(struct walk *walk, const struct request *request) {
  if (request->kind != REQUEST_MEETING)
    return follows_partner(request) ? walk_await(walk, request->partner->posted) : NULL;
  const struct attendance *own = (const struct attendance *)request;
  if (own->meeting->is_broken)
    return NULL;
  return needs_all(own) ? walk_await_all(walk, own->meeting) : visit_senders(walk, own, await);
}

static void join(const struct order *order, uint32_t *into, const uint32_t *clock) {
  for (uint32_t i = 0; i < order->rank_count; i++)
    into[i] = MAX(into[i], clock[i]);
}

static void join_call(struct walk *walk, uint32_t *into, const struct mpi_call *call) {
  const struct order *order = walk->context;
  uint32_t rank = call_rank(call);
  if (walk_await(walk, call))
    return;
  join(order, into, order->clocks[rank][call->begin]);
  into[rank] = MAX(into[rank], call->begin + 1);
}

static const struct mpi_call *follow(struct walk *walk, const struct mpi_call *call) {
  join_call(walk, ((struct order *)walk->context)->draft, call);
  return NULL;
}

static uint32_t *new_clock(struct order *order) {
  order->bytes += order->rank_count * sizeof(uint32_t);
  return history_allocate(order->history, order->rank_count * sizeof(uint32_t));
}

static const uint32_t *clock_of_meeting(struct walk *walk, struct meeting *meeting) {
  if (meeting->clock)
    return meeting->clock;
  uint32_t *clock = new_clock(walk->context);
  for (guint i = 0; i < meeting->scope->members->len; i++)
    if (meeting->members[i])
      join_call(walk, clock, meeting->members[i]->request.posted);
  return meeting->clock = clock;
}

static void pass(struct walk *walk, const struct mpi_call *call, uint32_t step) {
  struct order *order = walk->context;
  const uint32_t **clocks = order->clocks[call_rank(call)];
  const uint32_t *likely = clocks[step] = step ? clocks[step - 1] : order->zero;
  size_t size = order->rank_count * sizeof(uint32_t);
  if (step != call->end || !call->completed || order->bytes > ORDER_MAX_BYTES)
    return;
  memcpy(order->draft, likely, size);
  for (const struct request *request = call->completed; request; request = request->next) {
    const struct attendance *own =
        request->kind == REQUEST_MEETING ? (const struct attendance *)request : NULL;
    if (!own && follows_partner(request))
      follow(walk, request->partner->posted);
    else if (own && (needs_all(own) || own->meeting->is_broken))
      join(order, order->draft, likely = clock_of_meeting(walk, own->meeting));
    else if (own)
      visit_senders(walk, own, follow);
  }
  clocks[step] = memcmp(order->draft, likely, size) ? memcpy(new_clock(order), order->draft, size) : likely;
}

struct order *order_new(struct history *history) {
  uint32_t count = history->trace->rank_count;
  struct order *order = g_new(struct order, 1);
  *order = (struct order){history, count, .clocks = g_new(const uint32_t **, count)};
  order->zero = new_clock(order);
  order->draft = new_clock(order);
  for (uint32_t rank = 0; rank < count; rank++)
    order->clocks[rank] = g_new(const uint32_t *, history->ranks[rank].steps->len);
  walk_run(&(struct walk){history, order, find_awaited, .pass = pass});
  if (order->bytes > ORDER_MAX_BYTES)
    g_clear_pointer(&order, order_free);
  return order;
}

void order_free(struct order *order) {
  for (uint32_t rank = 0; rank < order->rank_count; rank++)
    g_free((void *)order->clocks[rank]);
  g_free((void *)order->clocks);
  g_free(order);
}

bool order_precedes(const struct order *order, const struct mpi_call *first, uint32_t step,
                    const struct mpi_call *second) {
  if (call_rank(first) == call_rank(second))
    return step <= second->begin;
  return step < order->clocks[call_rank(second)][second->begin][call_rank(first)];
}

const struct mpi_call *order_last_before(const struct order *order, const struct mpi_call *call,
                                         const struct rank_history *rank) {
  if (call_rank(call) == rank->process->rank)
    return call;
  uint32_t known = order->clocks[call_rank(call)][call->begin][rank->process->rank];
  return known ? rank->steps->pdata[known - 1] : NULL;
}

const struct mpi_call *order_first_after(const struct order *order, const struct mpi_call *call,
                                         const struct rank_history *rank) {
  if (call_rank(call) == rank->process->rank)
    return call;
  guint first = 0;
  for (guint beyond = rank->steps->len; first < beyond;) {
    guint middle = (first + beyond) / 2;
    if (order->clocks[rank->process->rank][middle][call_rank(call)] > call->begin)
      beyond = middle;
    else
      first = middle + 1;
  }
  return first < rank->steps->len ? rank->steps->pdata[first] : NULL;
}
