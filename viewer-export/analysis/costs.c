#include "viewer-export/analysis/costs.h"

#include "runtime/abi.h"

enum { REMEMBERED_LINES = 1 << 14 };

struct last_transfer {
  const struct trace_thread *thread;
  uint64_t address;
};

struct costs {
  const struct trace *trace;
  struct line_cost *by_site;
  GHashTable *open_sites; // thread -> GPtrArray of the sites of its open functions and calls
  struct last_transfer last_transfers[REMEMBERED_LINES];
};

struct costs *costs_new(const struct trace *trace) {
  struct costs *costs = g_new0(struct costs, 1);
  costs->trace = trace;
  costs->by_site = g_new0(struct line_cost, trace->sites->len);
  costs->open_sites = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  return costs;
}

void costs_free(struct costs *costs) {
  g_free(costs->by_site);
  g_hash_table_unref(costs->open_sites);
  g_free(costs);
}

// An event without a site belongs to the function or call that is open.
static const struct trace_site *follow(struct costs *costs, const struct trace_event *event) {
  GPtrArray *open = g_hash_table_lookup(costs->open_sites, event->thread);
  if (!open)
    g_hash_table_insert(costs->open_sites, (void *)event->thread, open = g_ptr_array_new());
  const struct trace_site *site = open->len ? open->pdata[open->len - 1] : costs->trace->sites->pdata[0];
  for (size_t i = 0; i < event->description->field_count; i++)
    if (event->description->fields[i].type == FIELD_SITE)
      site = trace_find_site(event->process, event->values[i].number);
  if (event->kind == EVENT_enter || event->kind == EVENT_estimated_enter || event->kind == EVENT_begin)
    g_ptr_array_add(open, (void *)site);
  else if (open->len && (event->kind == EVENT_leave || event->kind == EVENT_end))
    g_ptr_array_set_size(open, (gint)open->len - 1);
  return site;
}

void costs_add(struct costs *costs, const struct trace_event *event) {
  struct line_cost *cost = &costs->by_site[follow(costs, event)->id];
  cost->events++;
  cost->bytes += event->size;
  if (event->kind != EVENT_transfer)
    return;
  const struct event_transfer *transfer = &event->as.transfer;
  uint64_t line = transfer->address / PARTRACE_LINE_SIZE;
  struct last_transfer *last = &costs->last_transfers[line % REMEMBERED_LINES];
  cost->stall_time += transfer->wait_time;
  cost->transfers++;
  if (last->thread == event->thread && last->address / PARTRACE_LINE_SIZE == line)
    cost->transfers--; // a write after a read, which only completes the last transfer
  else if (last->thread && last->thread->process == event->process &&
           last->address / PARTRACE_LINE_SIZE == line)
    cost->neighbour_transfers += last->address != transfer->address;
  *last = (struct last_transfer){event->thread, transfer->address};
}

static int compare_places(const void *left, const void *right) {
  const struct trace_site *a = ((const struct line_cost *)left)->site;
  const struct trace_site *b = ((const struct line_cost *)right)->site;
  int by_file = strcmp(a->file, b->file);
  return by_file ? by_file : (a->line > b->line) - (a->line < b->line);
}

static int descending(uint64_t a, uint64_t b) { return (a < b) - (a > b); }

static int compare_bytes(const void *left, const void *right) {
  return descending(((const struct line_cost *)left)->bytes, ((const struct line_cost *)right)->bytes);
}

static int compare_stalls(const void *left, const void *right) {
  return descending(((const struct line_cost *)left)->stall_time,
                    ((const struct line_cost *)right)->stall_time);
}

static GArray *sum_by_line(const struct costs *costs) {
  GArray *lines = g_array_new(false, false, sizeof(struct line_cost));
  for (guint id = 1; id < costs->trace->sites->len; id++) {
    struct line_cost cost = costs->by_site[id];
    cost.site = costs->trace->sites->pdata[id];
    if (cost.events)
      g_array_append_val(lines, cost);
  }
  g_array_sort(lines, compare_places);
  guint kept = 0;
  struct line_cost *all = (void *)lines->data;
  for (guint i = 0; i < lines->len; i++) {
    if (!kept || compare_places(&all[kept - 1], &all[i]) != 0) {
      all[kept++] = all[i];
      continue;
    }
    all[kept - 1].events += all[i].events;
    all[kept - 1].bytes += all[i].bytes;
    all[kept - 1].stall_time += all[i].stall_time;
    all[kept - 1].transfers += all[i].transfers;
    all[kept - 1].neighbour_transfers += all[i].neighbour_transfers;
  }
  return g_array_set_size(lines, kept);
}

GArray *costs_find_highest(const struct costs *costs, guint count) {
  g_autoptr(GArray) lines = sum_by_line(costs);
  g_array_sort(lines, compare_bytes);
  uint64_t least_bytes = count < lines->len ? g_array_index(lines, struct line_cost, count).bytes + 1 : 0;
  g_array_sort(lines, compare_stalls); // stable, so lines without stalls stay in order of bytes
  GArray *highest = g_array_new(false, false, sizeof(struct line_cost));
  for (guint i = 0; i < lines->len; i++) {
    struct line_cost cost = g_array_index(lines, struct line_cost, i);
    if (i < count || cost.bytes >= least_bytes)
      g_array_append_val(highest, cost);
  }
  return highest;
}
