// partrace info: describes a trace. It decodes every event, so it also finds any damage.
#include "driver/partrace/info.h"

#include "driver/partrace/command.h"
#include "viewer-export/trace/merge.h"

static struct {
  gboolean all;
  gboolean environment;
  gboolean json;
} given;

static const GOptionEntry options[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &given.all, "List every rank, thread and costly line", NULL},
    {"environment", 0, 0, G_OPTION_ARG_NONE, &given.environment, "Print the recorded environment too", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print a JSON object", NULL},
    G_OPTION_ENTRY_NULL,
};

enum { COSTLY_LINES = 5 };

// A trace stores each name once, so `by_kind` goes by its address.
static void count_event(const struct trace_event *event, GHashTable *by_kind, GPtrArray *counts) {
  const char *kind = event->description->name;
  struct info_count *count = g_hash_table_lookup(by_kind, kind);
  if (!count) {
    count = g_new(struct info_count, 1);
    *count = (struct info_count){kind, 0};
    g_hash_table_insert(by_kind, (gpointer)kind, count);
    g_ptr_array_add(counts, count);
  }
  count->events++;
}

static int compare_counts(const void *left, const void *right) {
  const struct info_count *a = *(struct info_count *const *)left;
  const struct info_count *b = *(struct info_count *const *)right;
  return a->events != b->events ? (a->events < b->events) - (a->events > b->events)
                                : strcmp(a->kind, b->kind);
}

static GPtrArray *read_events(const struct trace *trace, struct costs *costs) {
  GPtrArray *counts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_kind = g_hash_table_new(NULL, NULL);
  GError *error = NULL;
  struct trace_merge *merge = trace_merge_open(trace, &(struct trace_filter){0});
  for (const struct trace_event *event; (event = trace_merge_next(merge, &error));) {
    count_event(event, by_kind, counts);
    costs_add(costs, event);
  }
  trace_merge_close(merge);
  command_check(error);
  g_ptr_array_sort(counts, compare_counts);
  return counts;
}

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  struct costs *costs = costs_new(trace);
  g_autoptr(GPtrArray) counts = read_events(trace, costs);
  g_autoptr(GArray) costly = costs_find_highest(costs, given.all ? G_MAXUINT : COSTLY_LINES);
  costs_free(costs);
  struct info info = {trace, counts, costly, given.environment, given.all};
  if (given.json)
    info_print_json(&info);
  else
    info_print_text(&info);
  trace_close(trace);
  return 0;
}

const struct command info_command = {
    .name = "info",
    .operands = "[TRACE]",
    .summary = "Describe a trace: how each process ended, and what was not recorded",
    .options = options,
    .max_operands = 1,
    .run = run,
};
