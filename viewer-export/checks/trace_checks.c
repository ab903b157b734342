#include "viewer-export/checks/trace_checks.h"

#include "viewer-export/checks/buffering.h"
#include "viewer-export/checks/hangs.h"
#include "viewer-export/checks/meetings.h"
#include "viewer-export/checks/message_races.h"
#include "viewer-export/checks/messages.h"
#include "viewer-export/checks/misuses.h"
#include "viewer-export/checks/threads.h"
#include "viewer-export/checks/windows.h"
#include "viewer-export/trace/outcome.h"

// What a log without remarks still shows.
#define KINDS_WITHOUT_REMARKS (FINDING_BIT(size_mismatch) | FINDING_BIT(unmatched_message))

static bool uses_mpi(const struct trace *trace) {
  for (guint i = 0; i < trace->processes->len; i++) {
    const GArray *modules = ((const struct trace_process *)trace->processes->pdata[i])->modules;
    for (guint k = 0; k < modules->len; k++)
      if (strstr(g_array_index(modules, struct trace_module, k).path, "/libmpi"))
        return true;
  }
  return false;
}

static bool has_gap(const struct trace *trace) {
  for (guint i = 0; i < trace->processes->len; i++)
    if (((const struct trace_process *)trace->processes->pdata[i])->has_gap)
      return true;
  return false;
}

static void note_what_is_missing(const struct trace *trace, uint32_t kinds, struct findings *findings) {
  g_auto(GStrv) gaps = outcome_gaps(trace);
  if (*gaps)
    findings_skip(findings, kinds, "only a part of the run could be checked: %s", *gaps);
}

static void note_old_logs(const struct history *history) {
  for (uint32_t i = 0; i < history->trace->rank_count; i++) {
    const struct rank_history *rank = &history->ranks[i];
    if (rank->start && !rank->has_remarks && rank->steps->len > rank->start->begin + 2 &&
        !rank->start->is_wrong)
      findings_skip(history->findings,
                    (TRACE_CHECKS_MPI_KINDS | FINDING_BIT(deadlock)) & ~KINDS_WITHOUT_REMARKS,
                    "an earlier pclang built the program, and its trace lacks some facts about MPI calls");
  }
}

// Null if it is too long, and on failure.
static struct history *read_history(const struct trace *trace, struct findings *findings, GError **error) {
  struct history *history = history_new(trace, findings);
  bool is_read = true;
  for (guint i = 0; i < trace->processes->len && is_read; i++)
    is_read =
        history_read(history, trace->processes->pdata[i], error) && history->call_count <= HISTORY_MAX_CALLS;
  if (is_read)
    return history;
  findings_skip(findings, TRACE_CHECKS_MPI_KINDS | FINDING_BIT(deadlock),
                "the job has made more than %d MPI calls", HISTORY_MAX_CALLS);
  history_free(history);
  return NULL;
}

static void check_history(struct history *history, struct remote_loans *loans) {
  note_old_logs(history);
  if (history->has_partial_meeting)
    findings_skip(history->findings, FINDING_BIT(collective_mismatch),
                  "counts for each peer are not compared in communicators of more than 256 ranks");
  messages_pair(history);
  meetings_check(history);
  epochs_check(history);
  buffering_check(history);
  g_autoptr(GPtrArray) parts = accesses_check(history);
  window_order_link(history, parts);
  bool needs_order = parts->len || message_races_are_possible(history);
  struct order *order = needs_order ? order_new(history) : NULL;
  if (needs_order && !order)
    findings_skip(history->findings,
                  FINDING_BIT(message_race) | FINDING_BIT(buffer_race) | FINDING_BIT(call_order),
                  "the order of so many messages among so many ranks would take more than 1 GiB");
  for (guint i = 0; order && i < parts->len; i++) {
    conflicts_check(history, order, parts->pdata[i]);
    remote_loans_add_part(loans, history, order, parts->pdata[i]);
  }
  if (order) {
    message_races_check(history, order);
    order_free(order);
  }
}

// By rank; null for one that has nothing to check. Null on failure.
static GPtrArray *check_threads(const struct trace *trace, struct findings *findings, GError **error) {
  g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func((GDestroyNotify)threads_free);
  g_ptr_array_set_size(ends, (gint)trace->rank_count);
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    bool has_exited = process->ending && process->ending->how == ENDING_EXIT;
    if ((process->threads->len > 1 || !has_exited) &&
        !(ends->pdata[process->rank] = threads_check(process, findings, error)))
      return NULL;
  }
  return g_steal_pointer(&ends);
}

void trace_checks_run(const struct trace *trace, uint32_t kinds, struct findings *findings,
                      struct remote_loans *loans, GError **error) {
  if (trace->imported) {
    findings_skip(findings, TRACE_CHECKS_KINDS,
                  "the trace is imported, and lacks the arguments of its calls");
    return;
  }
  bool has_mpi = uses_mpi(trace);
  uint32_t mpi_kinds = TRACE_CHECKS_MPI_KINDS | FINDING_BIT(deadlock);
  note_what_is_missing(trace, has_mpi ? TRACE_CHECKS_KINDS : TRACE_CHECKS_KINDS & ~TRACE_CHECKS_MPI_KINDS,
                       findings);
  if (has_mpi && has_gap(trace))
    findings_skip(findings, mpi_kinds,
                  "MPI calls cannot be paired after max_size has dropped a part of the log");
  GError *failure = NULL;
  struct history *history =
      has_mpi && !has_gap(trace) && kinds & mpi_kinds ? read_history(trace, findings, &failure) : NULL;
  if (history)
    check_history(history, loans);
  g_autoptr(GPtrArray) ends = failure ? NULL : check_threads(trace, findings, &failure);
  if (ends && hangs_check(trace, ends, history, findings, &failure) && history) {
    messages_check_unmatched(history);
    for (guint i = 0; i < trace->processes->len; i++)
      misuses_check_end(history,
                        &history->ranks[((const struct trace_process *)trace->processes->pdata[i])->rank]);
  }
  if (history)
    history_free(history);
  if (failure)
    g_propagate_error(error, failure);
}
