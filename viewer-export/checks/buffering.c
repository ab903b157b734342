#include "viewer-export/checks/buffering.h"

#include "viewer-export/checks/messages.h"
#include "viewer-export/checks/walk.h"

enum { MAX_SHOWN_PARTIES = 8 };

// Whether the call had to wait for this request. A rank's threads may stand in for each other.
static bool had_to_wait(const struct history *history, const struct request *request) {
  const struct mpi_call *call = request->completed;
  if (history->ranks[call_rank(call)].has_several_callers)
    return false;
  if (request->posted == call)
    return call_id(call) != CALL_MPI_Iprobe && call_id(call) != CALL_MPI_Improbe &&
           call_id(call) != CALL_MPI_Win_test;
  return call_id(call) == CALL_MPI_Wait || call_id(call) == CALL_MPI_Waitall;
}

static const struct mpi_call *find_awaited(struct walk *walk, const struct request *request) {
  if (!had_to_wait(walk->history, request))
    return NULL;
  if (request->kind == REQUEST_MEETING) {
    struct meeting *meeting = ((const struct attendance *)request)->meeting;
    return meeting->is_broken ? NULL : walk_await_all(walk, meeting);
  }
  if (!request->partner || (request->kind == REQUEST_SEND && request->mode == SEND_BUFFERED))
    return NULL;
  return walk_await(walk, request->partner->posted);
}

static bool is_buffered_by_chance(const struct request *request) {
  return request->kind == REQUEST_SEND && request->mode != SEND_SYNCHRONOUS;
}

// Keeps, for each rank, the wildcard receives that it has posted and whose recorded send has not begun.
static GPtrArray *list_open_wildcards(struct walk *walk, uint32_t rank, uint32_t *cursor, GPtrArray *open) {
  const GPtrArray *transfers = walk->history->ranks[rank].transfers;
  for (; *cursor < transfers->len; ++*cursor) {
    struct request *transfer = transfers->pdata[*cursor];
    if (walk_await(walk, transfer->posted))
      break;
    if (transfer->kind != REQUEST_SEND && transfer->peer == HISTORY_ANY && !transfer->is_cancelled)
      g_ptr_array_add(open, transfer);
  }
  for (guint i = open->len; i-- > 0;) {
    const struct request *send = ((const struct request *)open->pdata[i])->partner;
    if (send && !walk_await(walk, send->posted))
      g_ptr_array_remove_index_fast(open, i);
  }
  return open;
}

struct wildcards {
  uint32_t cursor;
  GPtrArray *open;
};

// In such a run a wildcard could match something else than it did, and then all is different.
static bool may_resolve(struct walk *walk, const struct request *request) {
  if (request->kind != REQUEST_SEND)
    return request->kind != REQUEST_MEETING && request->peer == HISTORY_ANY;
  struct wildcards *wildcards = (struct wildcards *)walk->context + request->peer;
  wildcards->open = wildcards->open ? wildcards->open : g_ptr_array_new();
  const GPtrArray *open =
      list_open_wildcards(walk, (uint32_t)request->peer, &wildcards->cursor, wildcards->open);
  for (guint i = 0; i < open->len; i++)
    if (messages_fit(request, open->pdata[i]))
      return true;
  return false;
}

static void add_party(struct finding *finding, const struct history *history,
                      const struct obstacle *obstacle) {
  const struct request *request = obstacle->request;
  const struct mpi_call *call = request->completed;
  g_autofree char *what = request->kind == REQUEST_MEETING ? history_name_scope(history, request->scope)
                                                           : history_describe(history, request);
  const struct trace_site *site = obstacle->awaited->place.site;
  g_autofree char *file = g_path_get_basename(site->file);
  place_add(finding, &call->place, "would wait in %s %s%s, until rank %u reaches %s at %s:%u",
            call_name(call), request->kind == REQUEST_MEETING ? "on " : "", what,
            call_rank(obstacle->awaited), call_name(obstacle->awaited), file, site->line);
}

static void report(const struct history *history, const GArray *cycle, guint first) {
  const struct obstacle *obstacles = (void *)cycle->data;
  const struct request *culprit = obstacles[first].request;
  bool is_send = culprit->kind == REQUEST_SEND;
  g_autofree char *key = g_strdup_printf("unbuffered %u", culprit->posted->place.site->id);
  if (findings_repeat(history->findings, FINDING_deadlock, key))
    return;
  struct finding *finding =
      finding_new(FINDING_deadlock, "%s finished only because %s", call_name(culprit->posted),
                  is_send ? "MPI buffered the message" : "it did not wait for the other ranks");
  finding->severity = is_send ? SEVERITY_WARNING : SEVERITY_ERROR;
  for (guint i = 0; i < MIN(cycle->len, MAX_SHOWN_PARTIES); i++)
    add_party(finding, history, &obstacles[(first + i) % cycle->len]);
  if (cycle->len > MAX_SHOWN_PARTIES)
    finding_add_note(finding, "The cycle has %u ranks.", cycle->len);
  finding_add_note(finding, is_send ? "With a longer message or another MPI, this deadlocks."
                                    : "With other sizes or another MPI, this deadlocks.");
  findings_add_keyed(history->findings, finding, key);
}

static guint break_cycle(struct walk *walk, const GArray *cycle) {
  const struct obstacle *obstacles = (void *)cycle->data;
  guint send = cycle->len;
  guint meeting = cycle->len;
  bool is_certain = true;
  for (guint i = cycle->len; i-- > 0;) {
    const struct request *request = obstacles[i].request;
    is_certain &= !may_resolve(walk, request);
    send = is_buffered_by_chance(request) ? i : send;
    if (request->kind == REQUEST_MEETING &&
        (meeting == cycle->len || call_id(request->posted) != CALL_MPI_Barrier))
      meeting = i;
  }
  guint culprit = send < cycle->len ? send : meeting;
  if (culprit == cycle->len)
    return 0;
  if (is_certain)
    report(walk->history, cycle, culprit);
  return culprit;
}

void buffering_check(const struct history *history) {
  uint32_t count = history->trace->rank_count;
  g_autofree struct wildcards *wildcards = g_new0(struct wildcards, count);
  walk_run(&(struct walk){history, wildcards, find_awaited, .break_cycle = break_cycle});
  for (uint32_t rank = 0; rank < count; rank++)
    if (wildcards[rank].open)
      g_ptr_array_unref(wildcards[rank].open);
}
