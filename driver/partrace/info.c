// partrace info: describes a trace. It decodes every event, so it also finds any damage.
#include "driver/partrace/info.h"

#include "driver/partrace/command.h"
#include "viewer-export/trace/cursor.h"

static struct {
  gboolean all;
  gboolean environment;
  gboolean json;
} given;

static const GOptionEntry options[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &given.all, "List every rank and thread by itself", NULL},
    {"environment", 0, 0, G_OPTION_ARG_NONE, &given.environment, "Print the recorded environment too", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print a JSON object", NULL},
    G_OPTION_ENTRY_NULL,
};

// A trace stores each name once, so `by_kind` goes by its address.
static void count_thread(const struct trace_thread *thread, GHashTable *by_kind, GPtrArray *counts) {
  GError *error = NULL;
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  for (const struct trace_event *event; (event = trace_cursor_next(cursor, &error));) {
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
  trace_cursor_close(cursor);
  command_check(error);
}

static int compare_counts(const void *left, const void *right) {
  const struct info_count *a = *(struct info_count *const *)left;
  const struct info_count *b = *(struct info_count *const *)right;
  return a->events != b->events ? (a->events < b->events) - (a->events > b->events)
                                : strcmp(a->kind, b->kind);
}

static GPtrArray *count_events(const struct trace *trace) {
  GPtrArray *counts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_kind = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    for (guint j = 0; j < process->threads->len; j++)
      count_thread(g_ptr_array_index(process->threads, j), by_kind, counts);
  }
  g_ptr_array_sort(counts, compare_counts);
  return counts;
}

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  g_autoptr(GPtrArray) counts = count_events(trace);
  struct info info = {trace, counts, given.environment, given.all};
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
