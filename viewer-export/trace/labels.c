#include "viewer-export/trace/labels.h"

// Texts are stored once, so their addresses identify them.
static guint hash_label(const void *key) {
  const struct trace_label *label = key;
  return g_direct_hash(label->name) * 8191 + g_direct_hash(label->category);
}

static gboolean labels_are_equal(const void *left, const void *right) {
  const struct trace_label *a = left;
  const struct trace_label *b = right;
  return a->name == b->name && a->category == b->category && a->unit == b->unit;
}

static struct trace_label *distinct_label(const struct trace *trace, const struct event_label *texts) {
  struct trace_label label = {store_text(trace, texts->name), store_text(trace, texts->category),
                              store_text(trace, texts->unit), trace->labels->len};
  struct trace_label *known = g_hash_table_lookup(trace->store->distinct_labels, &label);
  if (!known) {
    known = g_memdup2(&label, sizeof label);
    g_ptr_array_add(trace->labels, known);
    g_hash_table_add(trace->store->distinct_labels, known);
  }
  return known;
}

const struct trace_label *trace_add_label(const struct trace *trace, const char *name, const char *category) {
  return distinct_label(trace, &(struct event_label){.name = {name, strlen(name)},
                                                     .category = {category, strlen(category)},
                                                     .unit = {"", 0}});
}

void labels_start(struct trace *trace) {
  trace->store->distinct_labels = g_hash_table_new(hash_label, labels_are_equal);
  trace->labels = g_ptr_array_new_with_free_func(g_free);
  trace_add_label(trace, "", "");
}

void labels_finish(struct trace *trace) {
  g_hash_table_unref(trace->store->distinct_labels);
  g_ptr_array_unref(trace->labels);
  g_free(trace->imported);
}

static void note_origin(struct trace *trace, const struct event_imported *imported) {
  struct trace_origin origin = {store_text(trace, imported->format), store_text(trace, imported->source),
                                store_text(trace, imported->creator)};
  if (!trace->imported)
    trace->imported = g_memdup2(&origin, sizeof origin);
}

void labels_note_event(struct trace_process *process, const struct trace_event *event) {
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_label:
    if (as->label.label)
      g_hash_table_insert(process->log->labels, store_key(as->label.label),
                          distinct_label(process->trace, &as->label));
    break;
  case EVENT_thread_name:
    g_hash_table_insert(process->log->thread_names, store_key(as->thread_name.thread),
                        (gpointer)store_text(process->trace, as->thread_name.name));
    break;
  case EVENT_process_name:
    process->name = store_text(process->trace, as->process_name.name);
    break;
  case EVENT_imported:
    note_origin((struct trace *)process->trace, &as->imported);
    break;
  default:
    break;
  }
}

const struct trace_label *trace_find_label(const struct trace_process *process, uint64_t label) {
  const struct trace_label *found = g_hash_table_lookup(process->log->labels, store_key(label));
  return found ? found : g_ptr_array_index(process->trace->labels, 0);
}

void trace_place_process(const struct trace *trace, uint32_t rank, const char *name, uint32_t order) {
  struct trace_process *process = (struct trace_process *)trace_find_process(trace, rank);
  if (!process)
    return;
  process->name = store_text(trace, (struct bytes){name, strlen(name)});
  process->order = order;
}

void trace_name_thread(const struct trace *trace, uint32_t rank, uint32_t number, const char *label) {
  const struct trace_process *process = trace_find_process(trace, rank);
  struct trace_thread *thread = process ? (struct trace_thread *)trace_find_thread(process, number) : NULL;
  if (!thread || g_str_has_prefix(thread->name, label))
    return;
  g_autofree char *name = g_strconcat(label, *thread->name ? " " : "", thread->name, NULL);
  thread->name = store_text(trace, (struct bytes){name, strlen(name)});
}
