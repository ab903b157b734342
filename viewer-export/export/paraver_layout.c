// A rank that is left out or missing keeps one empty thread. Each host is a node, with a CPU for each thread.
#include "viewer-export/export/paraver_layout.h"

#include "viewer-export/export/paraver_labels.h"

#include <inttypes.h>

struct node {
  const char *host;
  uint64_t threads;
};

static uint32_t count_threads(const struct model *model, uint32_t rank) {
  const struct trace_process *process = trace_find_process(model->trace, rank);
  return process && selection_contains(model->filter.ranks, rank) ? MAX(process->threads->len, 1) : 1;
}

// If `tasks` is not null, describes each task there as the header does.
static GArray *list_nodes(const struct model *model, GString *tasks) {
  GArray *nodes = g_array_new(false, false, sizeof(struct node));
  g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
  for (uint32_t rank = 0; rank < model->trace->rank_count; rank++) {
    const struct trace_process *process = trace_find_process(model->trace, rank);
    struct node node = {.host = process && *process->host ? process->host : "unknown host"};
    if (!g_hash_table_contains(numbers, node.host))
      g_hash_table_insert(numbers, (void *)node.host, GUINT_TO_POINTER(g_array_append_val(nodes, node)->len));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, node.host));
    g_array_index(nodes, struct node, number - 1).threads += count_threads(model, rank);
    if (tasks)
      g_string_append_printf(tasks, "%s%u:%u", rank ? "," : "", count_threads(model, rank), number);
  }
  return nodes;
}

void paraver_layout_write_header(const struct model *model, uint64_t end, uint32_t communicators,
                                 struct output *output) {
  g_autoptr(GString) tasks = g_string_new(NULL);
  g_autoptr(GArray) nodes = list_nodes(model, tasks);
  g_autoptr(GDateTime) start =
      g_date_time_new_from_unix_local((gint64)(model->trace->wall_time / 1000000000));
  g_autofree char *date = g_date_time_format(start, "%d/%m/%Y at %H:%M");
  output_format(output, "#Paraver (%s):%" PRIu64 "_ns:%u(", date, end, nodes->len);
  for (guint i = 0; i < nodes->len; i++)
    output_format(output, "%s%" PRIu64, i ? "," : "", g_array_index(nodes, struct node, i).threads);
  output_format(output, "):1:%u(%s),%u\n", model->trace->rank_count, tasks->str, communicators);
}

void paraver_layout_write_rows(const struct model *model, struct output *output) {
  const struct trace *trace = model->trace;
  g_autoptr(GArray) nodes = list_nodes(model, NULL);
  uint64_t threads = 0;
  output_format(output, "LEVEL NODE SIZE %u\n", nodes->len);
  for (guint i = 0; i < nodes->len; i++) {
    paraver_labels_write_name(output, g_array_index(nodes, struct node, i).host);
    threads += g_array_index(nodes, struct node, i).threads;
  }

  output_format(output, "\nLEVEL TASK SIZE %u\n", trace->rank_count);
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    const struct trace_process *process = trace_find_process(trace, rank);
    g_autofree char *name = process ? model_process_name(process) : g_strdup_printf("rank %u", rank);
    paraver_labels_write_name(output, name);
  }

  output_format(output, "\nLEVEL THREAD SIZE %" PRIu64 "\n", threads);
  const struct model_thread *thread = model->threads;
  const struct model_thread *end = thread + model->thread_count;
  for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
    if (thread == end || thread->rank != rank)
      output_format(output, "rank %u (no events)\n", rank);
    for (; thread < end && thread->rank == rank; thread++) {
      g_autofree char *name = model_thread_name(thread->recorded);
      output_format(output, "rank %u ", rank);
      paraver_labels_write_name(output, name);
    }
  }
}
