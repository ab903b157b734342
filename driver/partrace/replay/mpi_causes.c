#include "driver/partrace/replay/mpi_causes.h"

// A send, a receive or a probe. Within a channel, the k-th send pairs with the k-th receive.
struct transfer {
  uint64_t communicator;
  int64_t source; // negative while it is unknown, as is the tag
  int64_t destination;
  int64_t tag;
  uint64_t request; // a probe has that of the rank's last posting
  struct milestone posted;
  struct effect completed; // without a thread if it never was
  bool is_probe;
  bool is_synchronous;
};

// Names a transfer (rank, request), a rank's use of a communicator, or a meeting (communicator, number).
struct key {
  uint64_t first;
  uint64_t second;
};
// The meetings that are not numbered.
#define CREATION UINT64_MAX
#define FINALIZATION (UINT64_MAX - 1)

struct mpi_causes {
  struct causes *causes;
  GPtrArray *sends;
  GPtrArray *receives;
  GHashTable *pending;       // transfers
  GHashTable *last_requests; // by rank
  GHashTable *collectives;   // how many a rank has entered on a communicator
  GHashTable *meetings;
};

static guint hash_key(gconstpointer data) {
  const struct key *key = data;
  return (guint)((key->first * 0x9e3779b97f4a7c15U >> 32) + key->second);
}

static gboolean is_same_key(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(struct key)) == 0;
}
static GHashTable *new_table(void) { return g_hash_table_new_full(hash_key, is_same_key, g_free, NULL); }

static void put(GHashTable *table, struct key key, gpointer value) {
  g_hash_table_insert(table, g_memdup2(&key, sizeof key), value);
}

struct mpi_causes *mpi_causes_new(struct causes *causes) {
  struct mpi_causes mpi = {
      causes,      g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
      new_table(), g_hash_table_new(NULL, NULL),           new_table(),
      new_table()};
  return g_memdup2(&mpi, sizeof mpi);
}

static void post(struct mpi_causes *mpi, GPtrArray *list, struct transfer transfer) {
  struct transfer *kept = g_memdup2(&transfer, sizeof transfer);
  g_ptr_array_add(list, kept);
  if (!transfer.completed.thread)
    put(mpi->pending, (struct key){transfer.posted.rank, transfer.request}, kept);
  g_hash_table_insert(mpi->last_requests, GUINT_TO_POINTER(transfer.posted.rank),
                      GSIZE_TO_POINTER(transfer.request));
}

static struct transfer *complete(struct mpi_causes *mpi, uint64_t request, struct effect effect) {
  struct key key = {effect.thread->process->rank, request};
  struct transfer *transfer = g_hash_table_lookup(mpi->pending, &key);
  g_hash_table_remove(mpi->pending, &key);
  if (transfer)
    transfer->completed = effect;
  return transfer;
}

// The return of the call whose detail this is.
static struct effect return_after(struct effect detail) {
  return (struct effect){detail.thread, detail.index + 1, detail.tick, detail.time};
}

// Returns a weak cause for the return of the call.
static struct cause arrive(struct mpi_causes *mpi, struct key key, struct effect effect,
                           struct milestone here) {
  GArray *meeting = g_hash_table_lookup(mpi->meetings, &key);
  if (!meeting)
    put(mpi->meetings, key, meeting = g_array_new(false, false, sizeof here));
  g_array_append_val(meeting, here);
  return (struct cause){return_after(effect), .meeting = meeting, .only_rank = CAUSES_ALL_RANKS,
                        .is_weak = true};
}

static void add_strong(struct mpi_causes *mpi, struct cause cause, int64_t only_rank) {
  cause.is_weak = false;
  cause.only_rank = (int32_t)only_rank;
  causes_add(mpi->causes, cause);
}

static void read_collective(struct mpi_causes *mpi, const struct event_mpi_collective *collective,
                            const struct trace_call *call, struct effect effect, struct milestone here) {
  struct key use = {here.rank, collective->communicator};
  gsize number = GPOINTER_TO_SIZE(g_hash_table_lookup(mpi->collectives, &use));
  put(mpi->collectives, use, GSIZE_TO_POINTER(number + 1));
  struct cause cause = arrive(mpi, (struct key){collective->communicator, number}, effect, here);
  if (g_str_has_prefix(call->name, "MPI_I"))
    return;
  bool spreads = call->id == CALL_MPI_Bcast || call->id == CALL_MPI_Scatter || call->id == CALL_MPI_Scatterv;
  bool is_partial = call->id == CALL_MPI_Scan || call->id == CALL_MPI_Exscan ||
                    g_str_has_prefix(call->name, "MPI_Neighbor");
  if (!spreads && !is_partial && (collective->root < 0 || collective->root == here.rank)) {
    add_strong(mpi, cause, CAUSES_ALL_RANKS);
    return;
  }
  causes_add(mpi->causes, cause);
  if (spreads && collective->root >= 0 && collective->received_bytes)
    add_strong(mpi, cause, collective->root);
}

static void read_send(struct mpi_causes *mpi, const struct event_mpi_send *send,
                      const struct trace_call *call, struct effect effect, struct milestone here) {
  bool is_blocking = call->role == ROLE_mpi_send || call->role == ROLE_mpi_send_receive;
  post(mpi, mpi->sends,
       (struct transfer){send->communicator, here.rank, send->peer, send->tag, send->request, here,
                         is_blocking ? return_after(effect) : (struct effect){0},
                         .is_synchronous = call->id == CALL_MPI_Ssend || call->id == CALL_MPI_Issend});
}

void mpi_causes_read(struct mpi_causes *mpi, const struct trace_event *event, const struct trace_call *call,
                     struct effect effect, struct milestone here) {
  const union event_fields *as = &event->as;
  if (event->kind == EVENT_mpi_send) {
    read_send(mpi, &as->mpi_send, call, effect, here);
  } else if (event->kind == EVENT_mpi_sent) {
    complete(mpi, as->mpi_sent.request, effect);
  } else if (event->kind == EVENT_mpi_post) {
    post(mpi, mpi->receives,
         (struct transfer){as->mpi_post.communicator, as->mpi_post.peer, here.rank, as->mpi_post.tag,
                           as->mpi_post.request, .posted = here});
  } else if (event->kind == EVENT_mpi_receive) {
    struct transfer *receive = complete(mpi, as->mpi_receive.request, effect);
    if (receive) {
      receive->source = as->mpi_receive.peer;
      receive->tag = as->mpi_receive.tag;
    }
  } else if (event->kind == EVENT_mpi_probe) {
    gpointer last_request = g_hash_table_lookup(mpi->last_requests, GUINT_TO_POINTER(here.rank));
    post(mpi, mpi->receives,
         (struct transfer){as->mpi_probe.communicator, as->mpi_probe.peer, here.rank, as->mpi_probe.tag,
                           GPOINTER_TO_SIZE(last_request), here, effect, .is_probe = true});
  } else if (event->kind == EVENT_mpi_collective && as->mpi_collective.communicator) {
    read_collective(mpi, &as->mpi_collective, call, effect, here);
  } else if (event->kind == EVENT_mpi_communicator && call->id != CALL_MPI_Comm_idup) {
    struct cause cause = arrive(mpi, (struct key){as->mpi_communicator.communicator, CREATION}, effect, here);
    cause.effect = effect; // it is logged after the real call
    add_strong(mpi, cause, CAUSES_ALL_RANKS);
  } else if (event->kind == EVENT_begin && call->id == CALL_MPI_Finalize) {
    effect.tick = here.position;
    add_strong(mpi, arrive(mpi, (struct key){0, FINALIZATION}, effect, here), CAUSES_ALL_RANKS);
  }
}

static int compare_channels(const struct transfer *a, const struct transfer *b) {
  return memcmp(a, b, offsetof(struct transfer, request));
}

static gint compare_transfers(gconstpointer first, gconstpointer second) {
  const struct transfer *a = *(const struct transfer *const *)first;
  const struct transfer *b = *(const struct transfer *const *)second;
  int order = compare_channels(a, b);
  if (order || a->request == b->request)
    return order ? order : a->is_probe - b->is_probe;
  return a->request < b->request ? -1 : 1;
}

static void pair(struct mpi_causes *mpi, const struct transfer *send, const struct transfer *receive) {
  if (receive->completed.thread)
    causes_add(mpi->causes, (struct cause){receive->completed, .milestone = send->posted});
  if (send->completed.thread && !receive->is_probe)
    causes_add(mpi->causes, (struct cause){send->completed, .milestone = receive->posted,
                                           .is_weak = !send->is_synchronous});
}

void mpi_causes_finish(struct mpi_causes *mpi) {
  g_ptr_array_sort(mpi->sends, compare_transfers);
  g_ptr_array_sort(mpi->receives, compare_transfers);
  for (guint sends = 0, receives = 0; sends < mpi->sends->len && receives < mpi->receives->len;) {
    const struct transfer *receive = mpi->receives->pdata[receives];
    int order = compare_channels(mpi->sends->pdata[sends], receive);
    if (order == 0)
      pair(mpi, mpi->sends->pdata[sends], receive);
    sends += order < 0 || (order == 0 && !receive->is_probe);
    receives += order >= 0;
  }
  g_ptr_array_unref(mpi->sends);
  g_ptr_array_unref(mpi->receives);
  g_hash_table_unref(mpi->pending);
  g_hash_table_unref(mpi->last_requests);
  g_hash_table_unref(mpi->collectives);
  g_hash_table_unref(mpi->meetings);
  g_free(mpi);
}
