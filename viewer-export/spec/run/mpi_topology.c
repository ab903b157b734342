// Puts together what each rank logged about a Cartesian or graph communicator.
#include "viewer-export/spec/run/run.h"

struct candidate {
  uint64_t communicator;
  struct mpi_topology topology;
};

static void clear_topology(struct mpi_topology *topology) {
  g_clear_pointer(&topology->ranks, g_array_unref);
  g_clear_pointer(&topology->edges, g_array_unref);
}

static void clear_candidate(void *candidate) { clear_topology(&((struct candidate *)candidate)->topology); }

// Null if the event makes no sense, or too many communicators came before.
static struct mpi_topology *enter(GArray *candidates, const struct trace_process *process,
                                  uint64_t communicator, uint64_t size, uint64_t position) {
  enum { MOST_CANDIDATES = 64 };
  guint index = 0;
  while (index < candidates->len &&
         g_array_index(candidates, struct candidate, index).communicator != communicator)
    index++;
  if (position >= size || size > process->trace->rank_count || index == MOST_CANDIDATES)
    return NULL;
  if (index == candidates->len) {
    struct candidate candidate = {
        communicator,
        {.ranks = g_array_new(false, false, sizeof(int)), g_array_new(false, false, sizeof(int))}};
    while (candidate.topology.ranks->len < size)
      g_array_append_val(candidate.topology.ranks, (int){-1});
    g_array_append_val(candidates, candidate);
  }
  struct mpi_topology *topology = &g_array_index(candidates, struct candidate, index).topology;
  if (position >= topology->ranks->len)
    return NULL;
  g_array_index(topology->ranks, int, position) = (int)process->rank;
  return topology;
}

static void take_cart(GArray *candidates, const struct trace_process *process,
                      const struct event_mpi_cart *cart) {
  struct mpi_topology *topology =
      cart->sides.count && cart->sides.count <= SHAPE_MAX_DIMENSIONS
          ? enter(candidates, process, cart->communicator, cart->size, cart->position)
          : NULL;
  for (guint i = 0; topology && i < cart->sides.count; i++) {
    topology->lattice.dimensions = i + 1;
    topology->lattice.sizes[i] = (guint)CLAMP(cart->sides.items[i], 1, SHAPE_MAX_SIZE);
    topology->lattice.is_periodic[i] = cart->periods >> i & 1;
  }
}

static void take_graph(GArray *candidates, const struct trace_process *process,
                       const struct event_mpi_graph *graph) {
  struct mpi_topology *topology =
      enter(candidates, process, graph->communicator, graph->size, graph->position);
  for (size_t i = 0; topology && i < graph->neighbours.count; i++)
    g_array_append_vals(topology->edges, (int[]){(int)process->rank, (int)graph->neighbours.items[i]}, 2);
}

// Members that left no log take the ranks that left none, in order. False if there are too few of those.
static bool complete(struct mpi_topology *topology, const struct trace *trace) {
  uint32_t missing = 0;
  for (guint i = 0; i < topology->ranks->len; i++) {
    if (g_array_index(topology->ranks, int, i) >= 0)
      continue;
    while (trace_find_process(trace, missing))
      missing++;
    if (missing >= trace->rank_count)
      return false;
    g_array_index(topology->ranks, int, i) = (int)missing++;
  }
  return true;
}

struct mpi_topology *mpi_topology_read(const struct trace *trace, GError **error) {
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  g_array_set_clear_func(candidates, clear_candidate);
  for (guint i = 0; i < trace->processes->len && !trace->imported && !*error; i++) {
    struct trace_cursor *cursor = trace_cursor_open(trace->processes->pdata[i], NULL);
    for (const struct trace_event *event = NULL; (event = trace_cursor_next(cursor, error));)
      if (event->kind == EVENT_mpi_cart)
        take_cart(candidates, event->process, &event->as.mpi_cart);
      else if (event->kind == EVENT_mpi_graph)
        take_graph(candidates, event->process, &event->as.mpi_graph);
    trace_cursor_close(cursor);
  }
  struct mpi_topology *best = NULL;
  for (guint i = 0; i < candidates->len && !*error; i++) {
    struct mpi_topology *each = &g_array_index(candidates, struct candidate, i).topology;
    if ((!best || each->ranks->len > best->ranks->len) && complete(each, trace))
      best = each;
  }
  if (!best)
    return NULL;
  struct mpi_topology *kept = g_memdup2(best, sizeof *best);
  *best = (struct mpi_topology){0};
  return kept;
}

void mpi_topology_free(struct mpi_topology *mpi) {
  clear_topology(mpi);
  g_free(mpi);
}
