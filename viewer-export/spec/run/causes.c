// Which departures happened before which. Times agree with causality, so the earliest follows from no other;
// for the rest, each departure spreads along messages, collectives and the arrows between threads.
#include "viewer-export/spec/run/course.h"

// Vertices are the ranks or threads, by the index of their first thread, and then one for each collective.
struct edge_in_time {
  guint from;
  guint to;
  uint64_t start;
  uint64_t arrival;
};

struct graph {
  const struct run *run;
  bool has_threads;
  uint64_t since;
  guint vertex_count;
  GArray *edges;
};

struct spread {
  const struct course *own; // the vertex's earliest departure
  const struct course *source;
  uint64_t time;
};

static guint vertex_of(const struct graph *graph, const struct model_thread *thread) {
  return thread->index - (graph->has_threads ? 0 : thread->position);
}

static void add_edge(struct graph *graph, struct edge_in_time edge) {
  if (edge.start >= graph->since && edge.from != edge.to)
    g_array_append_val(graph->edges, edge);
}

static void take_link(void *graph, const struct model_link *link) {
  add_edge(graph, (struct edge_in_time){vertex_of(graph, link->from.thread),
                                        vertex_of(graph, link->to.thread), link->from.time, link->to.time});
}

static void take_collective(void *context, const struct model_collective *collective) {
  struct graph *graph = context;
  guint hub = graph->vertex_count++;
  for (const struct model_member *member = collective->members;
       member < collective->members + collective->count; member++) {
    guint vertex = vertex_of(graph, member->point.thread);
    bool has_root = member->collective.root >= 0;
    if (!has_root || member->collective.sent_bytes)
      add_edge(graph, (struct edge_in_time){vertex, hub, member->point.since, member->point.since});
    if (!has_root || member->collective.received_bytes)
      add_edge(graph, (struct edge_in_time){hub, vertex, member->point.time, member->point.time});
  }
}

static void add_declared(struct graph *graph) {
  for (guint i = 0; i < graph->run->occurrences->len; i++) {
    const struct occurrence *receive = run_occurrence(graph->run, i);
    if (receive->pair &&
        specification_event(graph->run->specification, receive->event)->direction == DIRECTION_RECEIVE)
      add_edge(graph, (struct edge_in_time){vertex_of(graph, receive->pair->thread),
                                            vertex_of(graph, receive->thread), receive->pair->moment,
                                            receive->from.arrival});
  }
}

static int compare_edges(const void *first, const void *second) {
  const struct edge_in_time *a = first;
  const struct edge_in_time *b = second;
  return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static int compare_departures(const void *first, const void *second) {
  uint64_t a = (*(const struct course *const *)first)->departure->time;
  uint64_t b = (*(const struct course *const *)second)->departure->time;
  return (a > b) - (a < b);
}

// The departure that the vertex knows of at the time, or null.
static const struct course *known_at(const struct spread *vertex, uint64_t time) {
  if (vertex->source && vertex->time <= time)
    return vertex->source;
  return vertex->own && vertex->own->departure->time <= time ? vertex->own : NULL;
}

static void spread_departures(const struct graph *graph, const GPtrArray *departed) {
  g_autofree struct spread *vertices = g_new0(struct spread, graph->vertex_count);
  for (guint i = departed->len; i-- > 0;)
    vertices[vertex_of(graph, ((const struct course *)departed->pdata[i])->thread)].own = departed->pdata[i];
  g_array_sort(graph->edges, compare_edges);
  for (guint i = 0; i < graph->edges->len; i++) {
    const struct edge_in_time *edge = &g_array_index(graph->edges, struct edge_in_time, i);
    struct spread *target = &vertices[edge->to];
    if (!known_at(target, edge->arrival - 1) && !target->source) {
      target->source = known_at(&vertices[edge->from], edge->start);
      target->time = edge->arrival;
    }
  }
  for (guint i = 1; i < departed->len; i++) {
    struct course *course = departed->pdata[i];
    const struct course *cause =
        known_at(&vertices[vertex_of(graph, course->thread)], course->departure->time);
    course->departure->cause = cause == course ? NULL : cause;
  }
}

bool departures_order(const struct run *run, GPtrArray *departed, GError **error) {
  g_ptr_array_sort(departed, compare_departures);
  if (departed->len < 2)
    return true;
  g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge_in_time));
  struct graph graph = {run, false, ((const struct course *)departed->pdata[0])->departure->time,
                        (guint)run->model->thread_count, edges};
  for (guint i = 0; i < departed->len; i++)
    graph.has_threads |= ((const struct course *)departed->pdata[i])->who.thread >= 0;
  add_declared(&graph);
  if (!model_read(run->model,
                  &(struct model_sink){&graph, .link = take_link, .collective = take_collective,
                                       .takes_any_order = true},
                  error))
    return false;
  spread_departures(&graph, departed);
  return true;
}
