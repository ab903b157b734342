// Sends and receives that can no longer be matched, each with the leftover that was most likely meant for it.
#include "viewer-export/checks/messages.h"

// So many leftovers of each direction are candidates.
enum { MAX_CANDIDATES = 2000 };

enum difference { OTHER_TAG = 1, OTHER_SOURCE = 2, OTHER_DESTINATION = 4, OTHER_SCOPE = 8 };

static bool is_settled(const struct rank_history *rank) {
  return history_is_gone(rank) || (rank && rank->is_stuck);
}

// Whether `has_state` holds for all who could provide the other half.
static bool are_peers(const struct history *history, const struct request *transfer,
                      bool (*has_state)(const struct rank_history *)) {
  if (transfer->peer != HISTORY_ANY)
    return has_state(history_rank(history, transfer->peer));
  const struct scope *scope = history_find_scope(history, transfer->scope);
  for (guint i = 0; i < scope->members->len; i++)
    if (history_member(scope, i) != call_rank(transfer->posted) &&
        !has_state(history_rank(history, history_member(scope, i))))
      return false;
  return true;
}

static bool is_left_over(const struct history *history, const struct request *transfer) {
  return !transfer->partner && !transfer->is_cancelled && transfer->source == HISTORY_ANY &&
         messages_is_real(history, transfer);
}

// A rank that goes on may still cancel a receive.
static bool is_hopeless(const struct history *history, const struct request *transfer) {
  const struct rank_history *own = &history->ranks[call_rank(transfer->posted)];
  return are_peers(history, transfer, is_settled) &&
         (transfer->kind == REQUEST_SEND || is_settled(own) || own->is_polling);
}

static unsigned differences(const struct request *send, const struct request *receive) {
  return (receive->tag != HISTORY_ANY && receive->tag != send->tag ? OTHER_TAG : 0) |
         (receive->peer != HISTORY_ANY && (uint32_t)receive->peer != call_rank(send->posted) ? OTHER_SOURCE
                                                                                             : 0) |
         ((uint32_t)send->peer != call_rank(receive->posted) ? OTHER_DESTINATION : 0) |
         (send->scope != receive->scope ? OTHER_SCOPE : 0);
}

static unsigned compare(const struct request *one, const struct request *other) {
  return one->kind == REQUEST_SEND ? differences(one, other) : differences(other, one);
}

// It differs in one respect; or in the communicator, which numbers the ranks in its own way, and one peer.
static const struct request *find_nearest(const GPtrArray *candidates, const struct request *transfer) {
  const struct request *nearest = NULL;
  unsigned least = UINT_MAX;
  for (guint i = 0; i < MIN(candidates->len, MAX_CANDIDATES) && !transfer->is_signal; i++) {
    const struct request *candidate = candidates->pdata[i];
    unsigned found = compare(transfer, candidate);
    bool is_near = __builtin_popcount(found) == 1 || found == (OTHER_SCOPE | OTHER_SOURCE) ||
                   found == (OTHER_SCOPE | OTHER_DESTINATION);
    if (is_near && found < least && !candidate->is_signal) {
      nearest = candidate;
      least = found;
    }
  }
  return nearest;
}

static const char *name_difference(unsigned found) {
  if (found & OTHER_SCOPE)
    return "communicator";
  if (found & OTHER_TAG)
    return "tag";
  return found & OTHER_SOURCE ? "source" : "destination";
}

static void add_transfer(struct finding *finding, const struct history *history,
                         const struct request *transfer) {
  static const char *const verbs[] = {
      [REQUEST_SEND] = "sends", [REQUEST_RECEIVE] = "receives", [REQUEST_PROBE] = "probes for a message"};
  g_autofree char *address = history_describe(history, transfer);
  place_add(finding, &transfer->posted->place, "%s %s, in %s", verbs[transfer->kind], address,
            call_name(transfer->posted));
}

static void report_signal(const struct history *history, const struct request *signal) {
  enum call_id id = call_id(signal->posted);
  const char *missing = id == CALL_MPI_Win_post ? "MPI_Win_start" : "MPI_Win_complete";
  if (id == CALL_MPI_Win_start || id == CALL_MPI_Win_complete)
    missing = id == CALL_MPI_Win_start ? "MPI_Win_post" : "MPI_Win_wait";
  struct finding *finding = finding_new(FINDING_epoch, "%s: rank %d makes no matching call of %s",
                                        call_name(signal->posted), signal->peer, missing);
  place_add(finding, &signal->posted->place, "calls %s", call_name(signal->posted));
  findings_add(history->findings, finding);
}

static void report(const struct history *history, const struct request *transfer,
                   const GPtrArray *candidates) {
  bool sends = transfer->kind == REQUEST_SEND;
  g_autofree char *key = g_strdup_printf("%u %d", transfer->posted->place.site->id, sends);
  if (findings_repeat(history->findings, FINDING_unmatched_message, key))
    return;
  const struct request *nearest = find_nearest(candidates, transfer);
  // Otherwise this is just one side of a deadlock, which has its own finding.
  if (!nearest && !are_peers(history, transfer, history_is_gone))
    return;
  if (transfer->is_signal) {
    report_signal(history, transfer);
    return;
  }
  // The send's finding names this receive.
  if (!sends && nearest && is_hopeless(history, nearest))
    return;
  g_autofree char *address = history_describe(history, transfer);
  struct finding *finding = finding_new(
      FINDING_unmatched_message, sends ? "a message %s is never received" : "no message comes %s", address);
  add_transfer(finding, history, transfer);
  if (nearest) {
    add_transfer(finding, history, nearest);
    finding_add_note(finding, "That is the nearest %s left over; the %s differs.", sends ? "receive" : "send",
                     name_difference(compare(transfer, nearest)));
  }
  findings_add_keyed(history->findings, finding, key);
}

static bool is_awaited(const struct rank_history *rank, const struct request *transfer) {
  for (guint i = 0; i < rank->open_calls->len; i++) {
    const struct open_mpi_call *open = &g_array_index(rank->open_calls, struct open_mpi_call, i);
    if (!open->needs_only_one && g_ptr_array_find(open->awaited, transfer, NULL))
      return true;
  }
  return rank->tested == transfer;
}

// A loop of MPI_Test may end by itself, so it is no deadlock. But it is hardly meant to if the peer has been
// waiting for the same message under another tag or communicator when the job was ended.
static void check_tested(const struct history *history, const struct rank_history *rank,
                         const GPtrArray *sends, const GPtrArray *receives) {
  const struct request *tested = rank->tested;
  if (!tested || tested->kind == REQUEST_MEETING || !is_left_over(history, tested) ||
      rank->has_several_callers || !rank->process->ending || rank->process->ending->how != ENDING_SIGNAL)
    return;
  bool is_send = tested->kind == REQUEST_SEND;
  const struct request *nearest = find_nearest(is_send ? receives : sends, tested);
  const struct rank_history *peer = nearest ? &history->ranks[call_rank(nearest->posted)] : NULL;
  if (peer && tested->peer != HISTORY_ANY &&
      !(compare(tested, nearest) & (OTHER_SOURCE | OTHER_DESTINATION)) && !peer->has_several_callers &&
      is_awaited(peer, nearest))
    report(history, is_send ? tested : nearest, receives);
}

static void check_matched_probe(const struct history *history, const struct request *transfer) {
  const struct mpi_call *call = transfer->posted;
  if (transfer->kind != REQUEST_RECEIVE || transfer->completed || !transfer->partner || transfer->is_freed ||
      (call_id(call) != CALL_MPI_Mprobe && call_id(call) != CALL_MPI_Improbe) ||
      !history->ranks[call_rank(call)].finish)
    return;
  struct finding *finding = finding_new(FINDING_unmatched_message,
                                        "a message that %s has matched is never received", call_name(call));
  place_add(finding, &call->place, "calls %s", call_name(call));
  add_transfer(finding, history, transfer->partner);
  findings_add(history->findings, finding);
}

void messages_check_unmatched(const struct history *history) {
  g_autoptr(GPtrArray) sends = g_ptr_array_new();
  g_autoptr(GPtrArray) receives = g_ptr_array_new();
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++) {
    const GPtrArray *transfers = history->ranks[rank].transfers;
    for (guint i = 0; i < transfers->len; i++) {
      struct request *transfer = transfers->pdata[i];
      check_matched_probe(history, transfer);
      if (is_left_over(history, transfer))
        g_ptr_array_add(transfer->kind == REQUEST_SEND ? sends : receives, transfer);
    }
  }
  for (guint i = 0; i < sends->len; i++)
    if (is_hopeless(history, sends->pdata[i]))
      report(history, sends->pdata[i], receives);
  for (guint i = 0; i < receives->len; i++)
    if (is_hopeless(history, receives->pdata[i]))
      report(history, receives->pdata[i], sends);
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    check_tested(history, &history->ranks[rank], sends, receives);
}
