#include "viewer-export/model/rendezvous.h"

#include "viewer-export/model/roles.h"

// What a series of meetings is about. Its members count them alike, and so agree on each one's instance.
enum series { SERIES_SCOPE, SERIES_POST_START, SERIES_POST_COMPLETE, SERIES_COMPLETE_WAIT, SERIES_LOCK };

// A ticket has the number of earlier exclusive locks in its upper half.
enum { EXCLUSIVE_SHIFT = 32 };

struct window {
  uint64_t communicator;
  GArray *origins; // of int64_t: those of its last post
  GArray *targets; // those of its last start
};

struct rendezvous {
  struct traffic *traffic;
  GHashTable *counts;  // of the meetings so far, by series and side
  GHashTable *pending; // of struct mail: nonblocking calls by request, and exclusive locks by series
  GHashTable *windows; // by id
};

static void free_window(void *data) {
  struct window *window = data;
  g_array_unref(window->origins);
  g_array_unref(window->targets);
  g_free(window);
}

static struct rendezvous *rendezvous_new(struct traffic *traffic) {
  struct rendezvous *rendezvous = g_new(struct rendezvous, 1);
  *rendezvous = (struct rendezvous){traffic, g_hash_table_new(NULL, NULL),
                                    g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                    g_hash_table_new_full(NULL, NULL, NULL, free_window)};
  return rendezvous;
}

void rendezvous_free(struct rendezvous *rendezvous) {
  g_hash_table_unref(rendezvous->counts);
  g_hash_table_unref(rendezvous->pending);
  g_hash_table_unref(rendezvous->windows);
  g_free(rendezvous);
}

static uint64_t name_series(uint64_t scope, enum series series, int64_t origin, int64_t target) {
  uint64_t parts[] = {series, (uint64_t)origin, (uint64_t)target};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    scope = ((scope ^ scope >> 29) + parts[i] + 1) * 0x9e3779b97f4a7c15U;
  return scope;
}

static uint64_t count_next(const struct rendezvous *rendezvous, uint64_t series) {
  uint64_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(rendezvous->counts, GSIZE_TO_POINTER(series)));
  g_hash_table_insert(rendezvous->counts, GSIZE_TO_POINTER(series), GSIZE_TO_POINTER(count + 1));
  return count;
}

static void keep(const struct rendezvous *rendezvous, uint64_t key, struct mail member) {
  g_hash_table_insert(rendezvous->pending, GSIZE_TO_POINTER(key), g_memdup2(&member, sizeof member));
}

static struct mail *take_kept(const struct rendezvous *rendezvous, uint64_t key) {
  struct mail *member = NULL;
  g_hash_table_steal_extended(rendezvous->pending, GSIZE_TO_POINTER(key), NULL, (void **)&member);
  return member;
}

// One side of a meeting of two. The side that is waited for has no time in which it could wait itself.
static struct mail pair_member(struct model_point point, uint64_t series, uint64_t instance, bool waits) {
  if (!waits)
    point.time = point.entered;
  return mail_of_member(point, (struct event_mpi_collective){.communicator = series, .root = -1}, instance,
                        2);
}

static void meet_peers(const struct rendezvous *rendezvous, struct model_point point, uint64_t window,
                       const GArray *peers, enum series kind) {
  bool is_target = point.call->id != CALL_MPI_Win_start && point.call->id != CALL_MPI_Win_complete;
  bool waits = is_target == (kind == SERIES_COMPLETE_WAIT);
  int64_t own = point.thread->rank;
  for (guint i = 0; i < peers->len; i++) {
    int64_t peer = g_array_index(peers, int64_t, i);
    if (peer == own || mail_find_home(rendezvous->traffic->emitter->model, peer) < 0)
      continue;
    uint64_t series = name_series(window, kind, is_target ? peer : own, is_target ? own : peer);
    traffic_send_member(rendezvous->traffic,
                        pair_member(point, series, count_next(rendezvous, series), waits));
  }
}

static GArray *obtain_peers(struct remarks *remarks) {
  return remarks->peers = remarks->peers ?: g_array_new(false, false, sizeof(int64_t));
}

static void copy_peers(GArray *copy, const GArray *peers) {
  g_array_append_vals(g_array_set_size(copy, 0), peers->data, peers->len);
}

// An exclusive lock meets the unlock of the one before it, which is charged where that one was taken.
static void pass_lock(const struct rendezvous *rendezvous, const struct remarks *remarks,
                      struct model_point point, uint64_t window) {
  if (!remarks->peers->len)
    return;
  uint64_t series = name_series(window, SERIES_LOCK, 0, g_array_index(remarks->peers, int64_t, 0));
  if (point.call->id == CALL_MPI_Win_unlock) {
    g_autofree struct mail *held = take_kept(rendezvous, series);
    if (held) {
      held->point.since = held->point.entered = held->point.time = point.since;
      traffic_send_member(rendezvous->traffic, *held);
    }
  } else if (remarks->is_exclusive && remarks->ticket) {
    uint64_t earlier = (remarks->ticket - 1) >> EXCLUSIVE_SHIFT;
    if (earlier)
      traffic_send_member(rendezvous->traffic, pair_member(point, series, earlier, true));
    keep(rendezvous, series, pair_member(point, series, earlier + 1, false));
  }
}

// MPI may let an origin wait for the target's post in MPI_Win_start, or only in MPI_Win_complete.
static void end_window_call(const struct rendezvous *rendezvous, const struct remarks *remarks,
                            struct model_point point, uint64_t id) {
  const struct window *window = g_hash_table_lookup(rendezvous->windows, GSIZE_TO_POINTER(id));
  switch (window ? point.call->id : CALL_COUNT) {
  case CALL_MPI_Win_post:
    copy_peers(window->origins, remarks->peers);
    meet_peers(rendezvous, point, id, window->origins, SERIES_POST_START);
    meet_peers(rendezvous, point, id, window->origins, SERIES_POST_COMPLETE);
    break;
  case CALL_MPI_Win_start:
    copy_peers(window->targets, remarks->peers);
    meet_peers(rendezvous, point, id, window->targets, SERIES_POST_START);
    break;
  case CALL_MPI_Win_complete:
    meet_peers(rendezvous, point, id, window->targets, SERIES_POST_COMPLETE);
    meet_peers(rendezvous, point, id, window->targets, SERIES_COMPLETE_WAIT);
    break;
  case CALL_MPI_Win_wait:
  case CALL_MPI_Win_test:
    meet_peers(rendezvous, point, id, window->origins, SERIES_COMPLETE_WAIT);
    break;
  case CALL_MPI_Win_lock:
  case CALL_MPI_Win_unlock:
    pass_lock(rendezvous, remarks, point, id);
    break;
  case CALL_MPI_Win_free:
    g_hash_table_remove(rendezvous->windows, GSIZE_TO_POINTER(id));
    break;
  default:
    break;
  }
}

static void meet_scope(const struct rendezvous *rendezvous, const struct remarks *remarks,
                       struct model_point point) {
  const struct window *window = g_hash_table_lookup(rendezvous->windows, GSIZE_TO_POINTER(remarks->scope));
  uint64_t series = name_series(remarks->scope, SERIES_SCOPE, 0, 0);
  struct mail member = mail_of_member(
      point, (struct event_mpi_collective){.communicator = series, .root = remarks->root},
      count_next(rendezvous, series),
      traffic_count_members(rendezvous->traffic, window ? window->communicator : remarks->scope));
  if (remarks->request)
    keep(rendezvous, remarks->request, member);
  else
    traffic_send_member(rendezvous->traffic, member);
}

void rendezvous_end_call(struct rendezvous *rendezvous, struct remarks *remarks,
                         const struct stack_frame *frame, uint64_t time) {
  const struct model_call *call = &frame->state.call;
  // A callback or the recorder may make other calls in between.
  struct model_point point = point_in(frame, time);
  if (!point.call || !role_is_mpi(point.call->role))
    return;
  obtain_peers(remarks);
  if (remarks->scope && (remarks->request || !call->is_collective))
    meet_scope(rendezvous, remarks, point);
  if (call->function->role == ROLE_mpi_one_sided)
    end_window_call(rendezvous, remarks, point, call->object);
  if (remarks->peers->len)
    g_array_set_size(remarks->peers, 0);
  *remarks = (struct remarks){.peers = remarks->peers, .last_call = point};
}

static void complete(const struct rendezvous *rendezvous, uint64_t request, struct model_point point) {
  g_autofree struct mail *member = take_kept(rendezvous, request);
  if (!member)
    return;
  point.since = member->point.since;
  if (point.thread)
    member->point = point;
  traffic_send_member(rendezvous->traffic, *member);
}

void rendezvous_take_remark(struct traffic *traffic, struct remarks *remarks,
                            const struct trace_event *event) {
  if (!traffic->emitter->sink->takes_all_meetings)
    return;
  const struct rendezvous *rendezvous = traffic->rendezvous = traffic->rendezvous ?: rendezvous_new(traffic);
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_mpi_meeting:
    remarks->scope = as->mpi_meeting.scope;
    remarks->request = as->mpi_meeting.request;
    remarks->root = as->mpi_meeting.root;
    break;
  case EVENT_mpi_completed:
    for (size_t i = 0; i < as->mpi_completed.requests.count; i++)
      complete(rendezvous, (uint64_t)as->mpi_completed.requests.items[i], remarks->last_call);
    break;
  case EVENT_mpi_window: {
    struct window window = {as->mpi_window.communicator, g_array_new(false, false, sizeof(int64_t)),
                            g_array_new(false, false, sizeof(int64_t))};
    g_hash_table_insert(rendezvous->windows, GSIZE_TO_POINTER(as->mpi_window.window),
                        g_memdup2(&window, sizeof window));
    break;
  }
  case EVENT_mpi_epoch:
    g_array_append_vals(obtain_peers(remarks), as->mpi_epoch.peers.items, as->mpi_epoch.peers.count);
    remarks->is_exclusive = as->mpi_epoch.is_exclusive;
    break;
  default:
    remarks->ticket = as->mpi_ticket.ticket + 1;
  }
}
