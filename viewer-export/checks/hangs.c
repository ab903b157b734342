#include "viewer-export/checks/hangs.h"

#include "viewer-export/checks/wait_graph.h"

enum { MAX_LISTED_BYSTANDERS = 6, MAX_LISTED_PARTIES = 64 };

static const struct need *first_unmet(const struct wait_node *node) {
  for (guint i = 0; i < node->needs->len; i++)
    if (!wait_graph_is_met(node->needs->pdata[i]))
      return node->needs->pdata[i];
  return NULL;
}

// Of threads that could all help, the one that waits for a lock is the likeliest to be meant, and one that
// only waits for another's end the least.
static int suspicion(const struct wait_node *node) {
  if (first_unmet(node)->related.event.thread)
    return 2;
  return !strstr(node->thread->call, "join");
}

// The stuck thread that stands for the node's unmet need; null if there is nobody but `self`.
static struct wait_node *find_helper(const struct wait_node *node, const struct wait_node *self) {
  const GPtrArray *helpers = first_unmet(node)->helpers;
  struct wait_node *best = NULL;
  for (guint i = 0; i < helpers->len; i++) {
    struct wait_node *helper = helpers->pdata[i];
    if (!helper->thread)
      helper = find_helper(helper, self);
    if (helper && helper != self && (!best || suspicion(helper) > suspicion(best)))
      best = helper;
  }
  return best;
}

static void add_party(struct finding *finding, const struct wait_node *node, bool is_bystander) {
  const struct whereabouts *thread = node->thread;
  const struct need *need = first_unmet(node);
  struct place place = {.event = {thread->thread, thread->event, thread->time}};
  struct finding_location *location = place_add(
      finding, &place, "%s in %s for %s", is_bystander ? "also waits" : "waits", thread->call, need->text);
  finding_add_frames(location, thread->frames);
  location->is_context = is_bystander;
}

static void add_related(struct finding *finding, const struct wait_node *node) {
  const struct need *need = first_unmet(node);
  if (need->related.event.thread)
    place_add(finding, &need->related, "%s %s", need->related_deed, need->related.function->name)
        ->is_context = true;
}

static struct finding *describe(const GPtrArray *path, guint first) {
  const struct wait_node *const *parties = (const struct wait_node *const *)path->pdata + first;
  guint count = path->len - first;
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = 0; i <= MIN(count, MAX_LISTED_BYSTANDERS); i++) {
    g_autofree char *name = calls_name_thread(parties[i % count]->thread->thread);
    if (!i || count > 1)
      g_string_append_printf(names, "%s%s", i ? " -> " : "",
                             i == MAX_LISTED_BYSTANDERS && i < count ? "..." : name);
  }
  struct finding *finding =
      count > 1 ? finding_new(FINDING_deadlock, "%u threads wait for each other: %s", count, names->str)
                : finding_new(FINDING_deadlock, "%s waits in %s for what cannot come", names->str,
                              parties[0]->thread->call);
  for (guint i = 0; i < MIN(count, MAX_LISTED_PARTIES); i++)
    add_party(finding, parties[i], false);
  for (guint i = 0; i < MIN(count, MAX_LISTED_BYSTANDERS); i++)
    add_related(finding, parties[i]);
  return finding;
}

// Follows the waits from `node` to a cycle, to a wait that nobody can end, or to a known finding.
static void trace_back(struct wait_node *node, guint visit, GPtrArray *found) {
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  for (; node && !node->finding && node->visit != visit; node = find_helper(node, node)) {
    node->visit = visit;
    g_ptr_array_add(path, node);
  }
  struct finding *finding = node ? node->finding : NULL;
  guint first = path->len;
  if (!finding) {
    if (!node || !g_ptr_array_find(path, node, &first))
      first = path->len - 1;
    g_ptr_array_add(found, finding = describe(path, first));
  }
  for (guint i = 0; i < path->len; i++)
    ((struct wait_node *)path->pdata[i])->finding = finding;
  for (guint i = 0; i < first && finding->locations->len < 3 * MAX_LISTED_BYSTANDERS; i++)
    add_party(finding, path->pdata[i], true);
}

// Saves reading the whole trace again after a run that has ended well.
static bool may_hang(const struct process_end *end, const struct trace_process *process) {
  if (!end)
    return false;
  if (!process->ending || process->ending->how == ENDING_SIGNAL)
    return true;
  g_autoptr(GList) threads = g_hash_table_get_values(end->threads);
  for (const GList *item = threads; item; item = item->next) {
    const struct trace_call *function = ((const struct thread_end *)item->data)->call.place.function;
    if (function && calls_takes_lock(function->role))
      return true;
  }
  return false;
}

bool hangs_check(const struct trace *trace, const GPtrArray *ends, struct history *history,
                 struct findings *findings, GError **error) {
  bool is_possible = false;
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    is_possible |= may_hang(ends->pdata[process->rank], process);
  }
  if (!is_possible)
    return true;
  g_autoptr(GArray) whereabouts = whereabouts_find(trace, &(struct whereabouts_query){0}, error);
  if (!whereabouts)
    return false;
  struct wait_graph graph = wait_graph_make(trace, whereabouts, ends, history);
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  for (guint i = 0; i < whereabouts->len; i++)
    if (!((struct wait_node *)graph.nodes->pdata[i])->can_go_on)
      trace_back(graph.nodes->pdata[i], i + 1, found);
  for (guint i = 0; i < found->len; i++)
    findings_add(findings, found->pdata[i]);
  for (uint32_t rank = 0; history && rank < trace->rank_count; rank++)
    history->ranks[rank].is_stuck = !graph.ranks[rank]->can_go_on;
  wait_graph_free(&graph);
  return true;
}
