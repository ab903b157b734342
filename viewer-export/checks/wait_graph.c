#include "viewer-export/checks/wait_graph.h"

struct builder {
  struct wait_graph graph;
  const GPtrArray *ends;
  const struct history *history;
  GHashTable *by_thread;
  struct wait_node **processes; // by rank: any of its threads
};

static void free_need(void *untyped) {
  struct need *need = untyped;
  g_ptr_array_unref(need->helpers);
  g_free(need->text);
  g_free(need);
}

static void free_node(void *node) {
  g_ptr_array_unref(((struct wait_node *)node)->needs);
  g_free(node);
}

static struct wait_node *add_node(const struct wait_graph *graph, const struct whereabouts *thread) {
  struct wait_node node = {thread, .needs = g_ptr_array_new_with_free_func(free_need)};
  g_ptr_array_add(graph->nodes, g_memdup2(&node, sizeof node));
  return graph->nodes->pdata[graph->nodes->len - 1];
}

struct need *wait_graph_add_need(struct wait_node *node, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct need need = {g_ptr_array_new(), .text = g_strdup_vprintf(format, arguments)};
  va_end(arguments);
  g_ptr_array_add(node->needs, g_memdup2(&need, sizeof need));
  return node->needs->pdata[node->needs->len - 1];
}

// False if the process has ended itself, or what its threads last did is not known.
static bool was_interrupted(const struct trace_process *process) {
  if (process->completeness == TRACE_STOPPED || process->completeness == TRACE_CUT_OFF)
    return false;
  return !process->ending || process->ending->how == ENDING_SIGNAL;
}

static const struct thread_end *end_of(const struct builder *builder, const struct trace_thread *thread) {
  const struct process_end *end = builder->ends->pdata[thread->process->rank];
  return end ? g_hash_table_lookup(end->threads, thread) : NULL;
}

// An idle OpenMP thread acts only if another does.
static bool is_idle(const struct builder *builder, const struct trace_thread *thread) {
  const struct thread_end *end = end_of(builder, thread);
  return end && end->call.place.function && end->call.place.function->role == ROLE_omp_idle;
}

// A null `only` stands for all threads.
static struct wait_node *add_group(const struct builder *builder, const struct trace_process *process,
                                   const struct trace_thread *only) {
  struct wait_node *group = add_node(&builder->graph, NULL);
  const struct process_end *end = process ? builder->ends->pdata[process->rank] : NULL;
  if (!end || !was_interrupted(process) || (end->has_hidden_threads && !only))
    return group;
  struct need *need = wait_graph_add_need(group, "any thread");
  for (guint i = 0; i < process->threads->len; i++) {
    const struct trace_thread *thread = process->threads->pdata[i];
    struct wait_node *member = g_hash_table_lookup(builder->by_thread, thread);
    if (member && (!only || thread == only) && !is_idle(builder, thread))
      g_ptr_array_add(need->helpers, member);
  }
  return group;
}

static struct wait_node *add_rank(const struct builder *builder, const struct trace_process *process) {
  const struct rank_history *rank =
      builder->history && process ? &builder->history->ranks[process->rank] : NULL;
  if (!history_is_gone(rank))
    return add_group(builder, process,
                     rank && rank->is_funneled && rank->start ? rank->start->place.event.thread : NULL);
  struct wait_node *nobody = add_node(&builder->graph, NULL);
  wait_graph_add_need(nobody, "nobody");
  return nobody;
}

// Returns null if that thread is no obstacle.
static struct need *need_thread(const struct builder *builder, struct wait_node *node,
                                const struct trace_thread *other) {
  struct wait_node *helper = g_hash_table_lookup(builder->by_thread, other);
  if (!helper && !was_interrupted(other->process))
    return NULL;
  struct need *need =
      wait_graph_add_need(node, "%s%s", node->thread->detail, helper ? "" : ", which has ended");
  if (helper)
    g_ptr_array_add(need->helpers, helper);
  return need;
}

static void need_lock(const struct builder *builder, struct wait_node *node, const struct seen_call *call) {
  const struct trace_process *process = node->thread->thread->process;
  for (guint i = 0; i < process->threads->len; i++) {
    const struct trace_thread *other = process->threads->pdata[i];
    const struct hold *hold = holds_find(end_of(builder, other)->holds, call->object);
    if (!hold || (hold->is_shared && call->place.function->role == ROLE_read_lock))
      continue;
    struct need *need = need_thread(builder, node, other);
    if (need) {
      need->related = hold->place;
      need->related_deed = "has taken that lock in";
    }
  }
}

static void need_blockers(const struct builder *builder, struct wait_node *node) {
  const GArray *blockers = node->thread->blockers;
  for (guint i = 0; i < blockers->len; i++) {
    const struct trace_thread *other = trace_find_thread(
        node->thread->thread->process, (uint64_t)g_array_index(blockers, struct blocker, i).thread);
    if (other && g_hash_table_contains(builder->by_thread, other))
      need_thread(builder, node, other);
  }
}

static void need_anybody(const struct builder *builder, struct wait_node *node, const char *what) {
  const char *detail = node->thread->detail;
  g_ptr_array_add(wait_graph_add_need(node, "%s%s%s", detail, *detail ? "; " : "", what)->helpers,
                  builder->processes[node->thread->thread->process->rank]);
}

static void add_needs(const struct builder *builder, struct wait_node *node) {
  const struct trace_process *process = node->thread->thread->process;
  const struct thread_end *end = end_of(builder, node->thread->thread);
  const struct trace_call *function = end ? end->call.place.function : NULL;
  if (!function || node->thread->activity != ACTIVITY_IN_CALL || process->completeness == TRACE_STOPPED ||
      process->completeness == TRACE_CUT_OFF)
    return;
  bool gives_up = threads_gives_up(function);
  switch (function->role) {
  case ROLE_lock:
  case ROLE_read_lock:
  case ROLE_write_lock:
    if (!gives_up)
      need_lock(builder, node, &end->call);
    break;
  case ROLE_condition_wait:
    if (gives_up || end->may_be_woken)
      need_lock(builder, node, &end->call);
    else
      need_anybody(builder, node, "no thread can signal it");
    break;
  case ROLE_semaphore_wait:
  case ROLE_barrier:
    if (!gives_up && !end->may_be_woken)
      need_anybody(builder, node,
                   function->role == ROLE_barrier ? "no further thread can come" : "no thread can post it");
    break;
  case ROLE_sleep:
    if (threads_awaits_futex(&end->call) && !end->may_be_woken)
      need_anybody(builder, node, "a wake-up, which no thread can give");
    break;
  case ROLE_thread_join:
  case ROLE_omp_barrier:
  case ROLE_omp_join:
    if (!gives_up)
      need_blockers(builder, node);
    break;
  default:
    if (builder->history && was_interrupted(process))
      mpi_needs_add(&builder->graph, builder->history, node);
  }
}

bool wait_graph_is_met(const struct need *need) {
  for (guint i = 0; i < need->helpers->len; i++)
    if (((const struct wait_node *)need->helpers->pdata[i])->can_go_on)
      return true;
  return false;
}

static bool can_go_on(const struct wait_node *node) {
  guint met = 0;
  for (guint i = 0; i < node->needs->len; i++)
    met += wait_graph_is_met(node->needs->pdata[i]);
  return met == node->needs->len || (met && node->needs_only_one);
}

static void solve(const GPtrArray *nodes) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (guint i = 0; i < nodes->len; i++) {
      struct wait_node *node = nodes->pdata[i];
      if (!node->can_go_on && can_go_on(node))
        node->can_go_on = has_changed = true;
    }
  }
}

struct wait_graph wait_graph_make(const struct trace *trace, const GArray *whereabouts, const GPtrArray *ends,
                                  const struct history *history) {
  g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
  struct wait_node **processes = g_new(struct wait_node *, trace->rank_count);
  struct wait_graph graph = {g_ptr_array_new_with_free_func(free_node),
                             g_new(struct wait_node *, trace->rank_count)};
  struct builder builder = {graph, ends, history, by_thread, processes};
  for (guint i = 0; i < whereabouts->len; i++) {
    const struct whereabouts *thread = &g_array_index(whereabouts, struct whereabouts, i);
    g_hash_table_insert(by_thread, (gpointer)thread->thread, add_node(&graph, thread));
  }
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    processes[rank] = add_group(&builder, trace_find_process(trace, rank), NULL);
    graph.ranks[rank] = add_rank(&builder, trace_find_process(trace, rank));
  }
  for (guint i = 0; i < whereabouts->len; i++)
    add_needs(&builder, graph.nodes->pdata[i]);
  g_free((void *)processes);
  solve(graph.nodes);
  return graph;
}

void wait_graph_free(struct wait_graph *graph) {
  g_ptr_array_unref(graph->nodes);
  g_free((void *)graph->ranks);
}
