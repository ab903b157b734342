#include "viewer-export/model/counters.h"

#include <math.h>

enum { MAX_EXPONENT = 1 << 12 };

struct counters counters_start(const struct emitter *emitter) {
  const struct trace_label *label = trace_add_label(emitter->model->trace, COUNTERS_THREADS, "");
  return (struct counters){emitter, .threads = {emitter->process, label->name, .label = label}};
}

static uint64_t identify(const struct model_counter *counter) {
  return (uint64_t)(counter->thread ? counter->thread->index + 1 : 0) << 32 | counter->label->id;
}

static int compare_counters(const void *left, const void *right, void *unused G_GNUC_UNUSED) {
  return (identify(left) > identify(right)) - (identify(left) < identify(right));
}

static void emit_early_values(struct counters *counters) {
  if (!counters->early)
    return;
  for (GTreeNode *node = g_tree_node_first(counters->early); node; node = g_tree_node_next(node))
    emit_counter(counters->emitter, *(struct model_counter *)g_tree_node_key(node), UINT64_MAX);
  g_clear_pointer(&counters->early, g_tree_unref);
}

void counters_add(struct counters *counters, const struct model_thread *thread,
                  const struct trace_event *event) {
  const struct event_counter *logged = &event->as.counter;
  const struct trace_label *label = trace_find_label(event->process, logged->label);
  double value = ldexp((double)logged->value, (int)CLAMP(logged->exponent, -MAX_EXPONENT, MAX_EXPONENT));
  struct model_counter counter = {event->process, label->name, event->time,
                                  value,          label,       logged->of_thread ? thread : NULL};
  if (!isfinite(value))
    return;
  if (event->time > counters->emitter->model->filter.from || !counters->emitter->model->filter.from) {
    emit_early_values(counters);
    emit_counter(counters->emitter, counter, UINT64_MAX);
    return;
  }
  if (!counters->early)
    counters->early = g_tree_new_full(compare_counters, NULL, g_free, NULL);
  g_tree_replace(counters->early, g_memdup2(&counter, sizeof counter), NULL);
}

void counters_count_threads(struct counters *counters, uint64_t time, int change) {
  struct model_counter *threads = &counters->threads;
  if (threads->value > 0)
    emit_counter(counters->emitter, *threads, time);
  threads->time = MAX(threads->time, time);
  threads->value += change;
}

void counters_finish(struct counters *counters) {
  const struct trace_process *process = counters->threads.process;
  if (process->last_time >= counters->emitter->model->filter.from)
    emit_early_values(counters);
  g_clear_pointer(&counters->early, g_tree_unref);
  if (!process->threads->len)
    return;
  counters_count_threads(counters, process->last_time, -(int)counters->threads.value);
  emit_counter(counters->emitter, counters->threads, counters->threads.time + 1);
}
