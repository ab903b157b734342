#include "viewer-export/analysis/mpi_waits.h"

#include "viewer-export/trace/selection.h"

enum { WORLD_ID = 1, ANY = -1 };

struct request {
  bool is_send;
  int64_t peer;
  int64_t tag;
  const struct trace_thread *poster;
};

struct rank_waits {
  bool is_read;
  GTree *requests;         // number -> struct request, until a call completes it
  GHashTable *collectives; // communicator -> how many the rank has entered
  GHashTable *arrivals;    // envelope -> messages sent to the rank less those that it has received, unless 0
};

struct mpi_waits {
  const struct trace *trace;
  struct rank_waits *ranks;
  GHashTable *members; // communicator -> GArray of int64_t
};

static int compare_newest_first(const void *left, const void *right, void *unused) {
  (void)unused;
  return (left < right) - (left > right);
}

struct mpi_waits *mpi_waits_new(const struct trace *trace) {
  struct mpi_waits mpi = {trace, g_new(struct rank_waits, trace->rank_count),
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  for (uint32_t rank = 0; rank < trace->rank_count; rank++)
    mpi.ranks[rank] = (struct rank_waits){false, g_tree_new_full(compare_newest_first, NULL, NULL, g_free),
                                          g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
  return g_memdup2(&mpi, sizeof mpi);
}

void mpi_waits_free(struct mpi_waits *mpi) {
  for (uint32_t rank = 0; rank < mpi->trace->rank_count; rank++) {
    g_tree_unref(mpi->ranks[rank].requests);
    g_hash_table_unref(mpi->ranks[rank].collectives);
    g_hash_table_unref(mpi->ranks[rank].arrivals);
  }
  g_free(mpi->ranks);
  g_hash_table_unref(mpi->members);
  g_free(mpi);
}

static struct rank_waits *rank_of(const struct mpi_waits *mpi, const struct trace_thread *thread) {
  return &mpi->ranks[thread->process->rank];
}

static bool is_rank(const struct mpi_waits *mpi, int64_t rank) {
  return rank >= 0 && rank < mpi->trace->rank_count;
}

static gssize count_of(GHashTable *counts, uint64_t key) {
  return (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key)));
}

static gssize change_count(GHashTable *counts, uint64_t key, gssize change) {
  gssize sum = count_of(counts, key) + change;
  if (sum)
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(sum));
  else
    g_hash_table_remove(counts, GSIZE_TO_POINTER(key));
  return sum;
}

static uint64_t envelope(int64_t source, int64_t tag) { return (uint64_t)source << 32 | (uint32_t)tag; }

static void count_arrival(const struct mpi_waits *mpi, int64_t source, int64_t destination, int64_t tag,
                          gssize change) {
  if (!is_rank(mpi, source) || !is_rank(mpi, destination))
    return;
  change_count(mpi->ranks[destination].arrivals, envelope(source, tag), change);
  change_count(mpi->ranks[destination].arrivals, envelope(source, ANY), change);
}

static void post(struct rank_waits *rank, struct open_call *call, uint64_t number, struct request request) {
  call->requests[request.is_send] = number;
  g_tree_insert(rank->requests, GSIZE_TO_POINTER(number), g_memdup2(&request, sizeof request));
}

static void add_members(struct mpi_waits *mpi, const struct event_mpi_communicator *piece) {
  GArray *members = g_hash_table_lookup(mpi->members, GSIZE_TO_POINTER(piece->communicator));
  if (!members) {
    members = g_array_new(false, false, sizeof(int64_t));
    g_hash_table_insert(mpi->members, GSIZE_TO_POINTER(piece->communicator), members);
  }
  if (members->len == piece->first)
    g_array_append_vals(members, piece->members.items, piece->members.count);
}

void mpi_waits_begin(struct mpi_waits *mpi, const struct open_call *call) {
  rank_of(mpi, call->thread)->is_read = true;
}

void mpi_waits_add_detail(struct mpi_waits *mpi, struct open_call *call, const struct trace_event *event) {
  struct rank_waits *rank = rank_of(mpi, call->thread);
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_mpi_send:
    post(rank, call, as->mpi_send.request,
         (struct request){true, as->mpi_send.peer, as->mpi_send.tag, call->thread});
    count_arrival(mpi, event->process->rank, as->mpi_send.peer, as->mpi_send.tag, 1);
    break;
  case EVENT_mpi_post:
    post(rank, call, as->mpi_post.request,
         (struct request){false, as->mpi_post.peer, as->mpi_post.tag, call->thread});
    break;
  case EVENT_mpi_sent:
    g_tree_remove(rank->requests, GSIZE_TO_POINTER(as->mpi_sent.request));
    break;
  case EVENT_mpi_receive:
    g_tree_remove(rank->requests, GSIZE_TO_POINTER(as->mpi_receive.request));
    count_arrival(mpi, as->mpi_receive.peer, event->process->rank, as->mpi_receive.tag, -1);
    break;
  case EVENT_mpi_collective:
    call->communicator = as->mpi_collective.communicator;
    call->collective = (uint64_t)change_count(rank->collectives, call->communicator, 1);
    break;
  case EVENT_mpi_communicator:
    add_members(mpi, &as->mpi_communicator);
    break;
  default:
    break;
  }
}

void mpi_waits_end(struct mpi_waits *mpi, const struct open_call *call) {
  enum call_role role = call->function->role;
  if (role == ROLE_mpi_send || role == ROLE_mpi_receive || role == ROLE_mpi_send_receive)
    for (size_t i = 0; i < OPEN_CALL_REQUESTS; i++)
      g_tree_remove(rank_of(mpi, call->thread)->requests, GSIZE_TO_POINTER(call->requests[i]));
}

void mpi_waits_forget_thread(struct mpi_waits *mpi, const struct trace_thread *thread) {
  GTree *requests = rank_of(mpi, thread)->requests;
  for (GTreeNode *node = g_tree_node_first(requests); node;) {
    void *number = g_tree_node_key(node);
    if (((const struct request *)g_tree_node_value(node))->poster == thread)
      g_tree_remove(requests, number);
    node = g_tree_upper_bound(requests, number);
  }
}

static bool has_posted_receive(const struct rank_waits *rank, int64_t source, int64_t tag) {
  for (GTreeNode *node = g_tree_node_first(rank->requests); node; node = g_tree_node_next(node)) {
    const struct request *request = g_tree_node_value(node);
    if (!request->is_send && (request->peer == ANY || request->peer == source) &&
        (request->tag == ANY || request->tag == tag))
      return true;
  }
  return false;
}

// A job that is killed in a healthy exchange has open requests too, but their other halves are under way.
static bool lacks_other_half(const struct mpi_waits *mpi, const struct request *request) {
  uint32_t own = request->poster->process->rank;
  if (!is_rank(mpi, request->peer))
    return false;
  if (!request->is_send)
    return count_of(mpi->ranks[own].arrivals, envelope(request->peer, request->tag)) <= 0;
  const struct rank_waits *peer = &mpi->ranks[request->peer];
  return count_of(peer->arrivals, envelope(own, request->tag)) > 0 &&
         !has_posted_receive(peer, own, request->tag);
}

// A null `lead` leaves the request out of the text.
static void explain_request(const struct mpi_waits *mpi, const struct request *request, const char *lead,
                            struct account *account) {
  if (lacks_other_half(mpi, request))
    account_add_blocker(account, (uint32_t)request->peer, BLOCKER_ANY_THREAD);
  if (!lead)
    return;
  GString *out = account->text;
  g_string_append_printf(out, "%s%s ", lead, request->is_send ? "send to" : "receive from");
  if (request->peer >= 0)
    g_string_append_printf(out, "rank %" PRId64, request->peer);
  else
    g_string_append(out, request->peer == ANY ? "any rank" : "an unknown rank");
  if (request->tag == ANY)
    g_string_append(out, ", any tag");
  else
    g_string_append_printf(out, ", tag %" PRId64, request->tag);
}

// A wait does not log which requests it was given, so these are the rank's, newest first.
static void explain_pending(const struct mpi_waits *mpi, GTree *requests, struct account *account) {
  guint count = 0;
  for (GTreeNode *node = g_tree_node_first(requests); node; node = g_tree_node_next(node), count++) {
    const char *lead = count ? "; " : "pending: ";
    explain_request(mpi, g_tree_node_value(node), count < ACCOUNT_SHOWN_ITEMS ? lead : NULL, account);
  }
  account_end_list(account, count);
}

// Says nothing unless all members were read.
static void name_latecomers(const struct mpi_waits *mpi, const struct open_call *call,
                            struct account *account) {
  const GArray *members = g_hash_table_lookup(mpi->members, GSIZE_TO_POINTER(call->communicator));
  for (guint i = 0; members && i < members->len; i++) {
    int64_t rank = g_array_index(members, int64_t, i);
    if (!is_rank(mpi, rank) || !mpi->ranks[rank].is_read ||
        trace_find_process(mpi->trace, (uint32_t)rank)->has_gap)
      return;
  }
  struct selection *late = selection_new();
  for (guint i = 0; members && i < members->len; i++) {
    uint32_t rank = (uint32_t)g_array_index(members, int64_t, i);
    if ((uint64_t)count_of(mpi->ranks[rank].collectives, call->communicator) < call->collective) {
      selection_add(late, rank, rank);
      account_add_blocker(account, rank, BLOCKER_ANY_THREAD);
    }
  }
  g_autofree char *text = account->blockers->len ? selection_format_ranks(late) : NULL;
  if (text)
    g_string_append_printf(account->text, "; not entered by %s", text);
  selection_free(late);
}

static void explain_collective(const struct mpi_waits *mpi, const struct open_call *call,
                               struct account *account) {
  if (call->thread->process->has_gap)
    g_string_append(account->text, "a collective of ");
  else
    g_string_append_printf(account->text, "collective %" PRIu64 " of ", call->collective);
  if (call->communicator == WORLD_ID)
    g_string_append(account->text, "MPI_COMM_WORLD");
  else
    g_string_append_printf(account->text, "communicator %" PRIu64, call->communicator);
  name_latecomers(mpi, call, account);
}

void mpi_waits_explain(const struct mpi_waits *mpi, const struct open_call *call, struct account *account) {
  GTree *requests = rank_of(mpi, call->thread)->requests;
  for (size_t i = 0; i < OPEN_CALL_REQUESTS; i++) {
    const struct request *request = g_tree_lookup(requests, GSIZE_TO_POINTER(call->requests[i]));
    if (request)
      explain_request(mpi, request, account->text->len ? "; " : "", account);
  }
  if (call->collective && call->communicator)
    explain_collective(mpi, call, account);
  else if (call->function->role == ROLE_mpi_wait)
    explain_pending(mpi, requests, account);
}
