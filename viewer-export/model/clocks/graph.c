#include "viewer-export/model/clocks/graph.h"

#include <math.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_autofree

#define NO_GROUP UINT32_MAX
// Of the run, at each end. An error that is bounded within both grows at most twofold towards the ends.
#define END_PART 0.25
#define GROWTH 2
// Assumed where the run's ends have no samples.
#define WORST_DRIFT 100e-6

struct search {
  GSList **neighbours; // by clock
  uint32_t *marks;     // by clock
  GArray *finished;    // of uint32_t
};

static void visit(const struct search *search, uint32_t clock, uint32_t mark) {
  search->marks[clock] = mark;
  for (const GSList *next = search->neighbours[clock]; next; next = next->next)
    if (search->marks[GPOINTER_TO_UINT(next->data)] == NO_GROUP)
      visit(search, GPOINTER_TO_UINT(next->data), mark);
  g_array_append_val(search->finished, clock);
}

// Searches from each of `starts` that no earlier one has reached, last first. Returns the order of finishing.
static GArray *mark_all(const GArray *samples, bool goes_backwards, const GArray *starts, uint32_t *marks) {
  struct search search = {g_new0(GSList *, starts->len), marks, g_array_new(false, false, sizeof(uint32_t))};
  memset(marks, 0xff, starts->len * sizeof *marks);
  FOR_EACH_SAMPLE(sample, samples) {
    GSList **list = &search.neighbours[goes_backwards ? sample->to : sample->from];
    void *next = GUINT_TO_POINTER(goes_backwards ? sample->from : sample->to);
    if (!*list || (*list)->data != next)
      *list = g_slist_prepend(*list, next);
  }
  uint32_t mark = 0;
  for (guint i = starts->len; i-- > 0;)
    if (marks[g_array_index(starts, uint32_t, i)] == NO_GROUP)
      visit(&search, g_array_index(starts, uint32_t, i), mark++);
  for (guint i = 0; i < starts->len; i++)
    g_slist_free(search.neighbours[i]);
  g_free(search.neighbours);
  return search.finished;
}

// Kosaraju's strongly connected components.
uint32_t *graph_find_groups(const GArray *samples, uint32_t clock_count) {
  uint32_t *groups = g_new(uint32_t, clock_count);
  g_autoptr(GArray) all = g_array_new(false, false, sizeof(uint32_t));
  for (uint32_t clock = 0; clock < clock_count; clock++)
    g_array_append_val(all, clock);
  g_autoptr(GArray) finished = mark_all(samples, false, all, groups);
  g_array_unref(mark_all(samples, true, finished, groups));
  return groups;
}

// One for each pair: its tightest sample between the two places.
static GArray *find_edges(const GArray *samples, double first_place, double last_place) {
  GArray *edges = g_array_new(false, false, sizeof(struct sample));
  FOR_EACH_SAMPLE(sample, samples) {
    struct sample *last = edges->len ? &g_array_index(edges, struct sample, edges->len - 1) : NULL;
    if (sample->to_place < first_place || sample->to_place > last_place)
      continue;
    if (last && last->from == sample->from && last->to == sample->to)
      last->slack = MIN(last->slack, sample->slack);
    else
      g_array_append_val(edges, *sample);
  }
  return edges;
}

// A clock cannot be further off than the slack of the tightest chain from the first clock, or back to it.
static double *find_limits(const GArray *samples, uint32_t count, double first_place, double last_place) {
  g_autoptr(GArray) edges = find_edges(samples, first_place, last_place);
  double *there = g_new(double, count);
  g_autofree double *back = g_new(double, count);
  for (uint32_t i = 0; i < count; i++)
    there[i] = back[i] = i ? INFINITY : 0;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    FOR_EACH_SAMPLE(edge, edges) {
      double forwards = there[edge->from] + fabs(edge->slack);
      double backwards = back[edge->to] + fabs(edge->slack);
      has_changed |= forwards < there[edge->to] || backwards < back[edge->from];
      there[edge->to] = MIN(there[edge->to], forwards);
      back[edge->from] = MIN(back[edge->from], backwards);
    }
  }
  for (uint32_t i = 0; i < count; i++)
    there[i] = MAX(there[i], back[i]);
  return there;
}

void graph_estimate_bounds(const struct trace *trace, const GArray *samples) {
  uint32_t count = trace->clocks->len;
  g_autofree double *early = find_limits(samples, count, 0, END_PART);
  g_autofree double *late = find_limits(samples, count, 1 - END_PART, 1);
  g_autofree double *ever = find_limits(samples, count, 0, 1);
  for (uint32_t i = 1; i < count; i++) {
    struct trace_clock *clock = trace->clocks->pdata[i];
    double bound =
        MIN(GROWTH * MAX(early[i], late[i]), ever[i] + WORST_DRIFT * (double)(clock->last - clock->first));
    clock->bound = bound < (double)INT64_MAX ? (uint64_t)ceil(bound) : TRACE_UNBOUNDED;
  }
}
// NOLINTEND(clang-analyzer-unix.Malloc)
