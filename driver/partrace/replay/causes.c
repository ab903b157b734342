#include "driver/partrace/replay/causes.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/mpi_causes.h"
#include "viewer-export/trace/merge.h"

struct causes {
  GHashTable *lanes; // of GArray, by lane_key
};

// A thread while the trace is read.
struct reader {
  uint64_t position;
  const struct trace_call *open_call;
  const struct trace_thread *spawned; // until the step that starts it
};

static gpointer lane_key(uint32_t rank, uint32_t lane) {
  return GSIZE_TO_POINTER((gsize)rank * LOG_MAX_LANES + lane);
}

const GArray *causes_of_lane(const struct causes *causes, uint32_t rank, uint32_t lane) {
  return g_hash_table_lookup(causes->lanes, lane_key(rank, lane));
}

void causes_add(struct causes *causes, struct cause cause) {
  gpointer key = lane_key(cause.effect.thread->process->rank, cause.effect.thread->lane);
  GArray *list = g_hash_table_lookup(causes->lanes, key);
  if (!list) {
    list = g_array_new(false, false, sizeof cause);
    g_hash_table_insert(causes->lanes, key, list);
  }
  g_array_append_val(list, cause);
}

static const union trace_value *find_value(const struct trace_event *event, enum field_type type) {
  for (size_t i = 0; i < event->description->field_count; i++)
    if (event->description->fields[i].type == type)
      return &event->values[i];
  return NULL;
}

uint64_t causes_tick_of(const struct trace_event *event) {
  const union trace_value *tick = find_value(event, FIELD_TICK);
  return tick ? tick->number : CAUSES_NO_TICK;
}

uint64_t causes_position_after(const struct trace_event *event, uint64_t before) {
  uint64_t tick = causes_tick_of(event);
  if (tick == CAUSES_NO_TICK)
    return before;
  bool is_step = event->kind != EVENT_stall && event->kind != EVENT_signal && event->kind != EVENT_fault;
  return tick + is_step;
}

static void add_edges(struct causes *causes, const struct trace_event *event, struct effect effect) {
  const union trace_value *edges = find_value(event, FIELD_EDGES);
  for (size_t i = 0; edges && i < edges->edges.count; i++) {
    struct edge edge = edges->edges.items[i];
    causes_add(causes,
               (struct cause){effect, .milestone = {event->process->rank, edge.lane, edge.position, 0}});
  }
}

static void read_event(struct causes *causes, struct mpi_causes *mpi, struct reader *reader,
                       const struct trace_event *event) {
  uint64_t tick = causes_tick_of(event);
  struct effect effect = {event->thread, event->index, tick == CAUSES_NO_TICK ? reader->position : tick,
                          event->time};
  reader->position = causes_position_after(event, reader->position);
  struct milestone here = {event->process->rank, event->thread->lane, reader->position, event->time};
  add_edges(causes, event, effect);
  if (reader->spawned && tick != CAUSES_NO_TICK) {
    const struct trace_thread *child = g_steal_pointer(&reader->spawned);
    causes_add(causes, (struct cause){{child, 0, child->first_tick, child->first_time}, .milestone = here});
  }
  if (event->kind == EVENT_spawn)
    reader->spawned = trace_find_thread(event->process, event->as.spawn.thread);
  if (event->kind == EVENT_begin)
    reader->open_call = trace_find_call(event->process, event->as.begin.call);
  if (reader->open_call)
    mpi_causes_read(mpi, event, reader->open_call, effect, here);
}

static gint compare_ticks(gconstpointer first, gconstpointer second) {
  uint64_t a = ((const struct cause *)first)->effect.tick;
  uint64_t b = ((const struct cause *)second)->effect.tick;
  return (a > b) - (a < b);
}

static void sort_lane(gpointer key, gpointer list, gpointer unused) {
  (void)key, (void)unused;
  g_array_sort(list, compare_ticks);
}

struct causes *causes_find(const struct trace *trace) {
  struct causes *causes = g_new(struct causes, 1);
  causes->lanes = g_hash_table_new(NULL, NULL);
  struct mpi_causes *mpi = mpi_causes_new(causes);
  g_autoptr(GHashTable) readers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  struct trace_merge *merge = trace_merge_open(trace, NULL);
  GError *error = NULL;
  for (const struct trace_event *event = NULL; (event = trace_merge_next(merge, &error));) {
    if (!g_hash_table_contains(readers, event->thread))
      g_hash_table_insert(readers, (gpointer)event->thread, g_new0(struct reader, 1));
    read_event(causes, mpi, g_hash_table_lookup(readers, event->thread), event);
  }
  command_check(error);
  trace_merge_close(merge);
  mpi_causes_finish(mpi);
  g_hash_table_foreach(causes->lanes, sort_lane, NULL);
  return causes;
}
