// Lists the containers, and adds to a reading what concerns the whole job.
#include "viewer-export/model/model.h"

#include "viewer-export/model/counters.h"
#include "viewer-export/model/overlay.h"
#include "viewer-export/model/rounds.h"
#include "viewer-export/trace/outcome.h"

struct model *model_open(const struct trace *trace, const struct model_filter *filter) {
  struct model *model = g_new(struct model, 1);
  *model =
      (struct model){trace, *filter, g_ptr_array_new(), .warnings = g_ptr_array_new_with_free_func(g_free)};
  model->overlays = g_array_new(false, false, sizeof(struct model_overlay));
  trace_add_label(trace, COUNTERS_THREADS, "");
  GArray *threads = g_array_new(false, false, sizeof(struct model_thread));
  for (guint i = 0; i < trace->processes->len; i++) {
    struct trace_process *process = trace->processes->pdata[i];
    if (!selection_contains(filter->ranks, process->rank))
      continue;
    g_ptr_array_add(model->processes, process);
    for (guint position = 0; position < process->threads->len; position++) {
      struct model_thread thread = {process->threads->pdata[position], process->rank, position, threads->len};
      g_array_append_val(threads, thread);
    }
  }
  model->thread_count = threads->len;
  model->threads = (void *)g_array_free(threads, false);
  return model;
}

void model_close(struct model *model) {
  for (guint i = 0; i < model->overlays->len; i++) {
    const struct model_overlay *overlay = &g_array_index(model->overlays, struct model_overlay, i);
    if (overlay->free)
      overlay->free(overlay->context);
  }
  g_array_unref(model->overlays);
  g_ptr_array_unref(model->processes);
  g_ptr_array_unref(model->warnings);
  g_free(model->threads);
  g_free(model);
}

static int compare_threads(const void *left, const void *right) {
  const struct model_thread *a = left;
  const struct model_thread *b = right;
  uint64_t first = (uint64_t)a->rank << 32 | a->recorded->number;
  uint64_t second = (uint64_t)b->rank << 32 | b->recorded->number;
  return (first > second) - (first < second);
}

const struct model_thread *model_find_thread(const struct model *model, uint32_t rank, uint64_t number) {
  if (number > UINT32_MAX || !model->thread_count)
    return NULL;
  struct model_thread wanted = {&(struct trace_thread){.number = (uint32_t)number}, .rank = rank};
  return bsearch(&wanted, model->threads, model->thread_count, sizeof wanted, compare_threads);
}

char *model_thread_name(const struct trace_thread *thread) {
  return g_strdup_printf("thread %u%s%s", thread->number, *thread->name ? ": " : "", thread->name);
}

char *model_process_name(const struct trace_process *process) {
  if (*process->name)
    return g_strdup_printf("rank %u: %s", process->rank, process->name);
  if (!process->arguments->len)
    return g_strdup_printf("rank %u", process->rank);
  g_autofree char *program = g_path_get_basename(process->arguments->pdata[0]);
  return g_strdup_printf("rank %u: %s on %s", process->rank, program, process->host);
}

static void note_endings(const struct emitter *emitter) {
  const struct model *model = emitter->model;
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    bool is_whole = process->completeness == TRACE_CLOSED || process->completeness == TRACE_KILLED;
    if (is_whole && model->trace->imported)
      continue;
    g_autofree char *outcome = outcome_describe(process);
    emit_notice(emitter,
                (struct model_notice){is_whole ? MODEL_ENDING : MODEL_INCOMPLETE, process,
                                      .time = process->last_time},
                "%s", outcome);
  }
  struct selection *missing = outcome_missing_ranks(model->trace);
  if (missing && model->processes->len) {
    g_autofree char *ranks = selection_format(missing);
    emit_notice(emitter, (struct model_notice){MODEL_INCOMPLETE, .process = model->processes->pdata[0]},
                "these ranks left no log: %s", ranks);
  }
  g_clear_pointer(&missing, selection_free);
}

bool model_read(struct model *model, const struct model_sink *sink, GError **error) {
  rounds_read(model, sink, error);
  struct emitter emitter = {model, sink, .place = model->processes->len};
  note_endings(&emitter);
  for (guint i = 0; i < model->overlays->len && !*error; i++) {
    const struct model_overlay *overlay = &g_array_index(model->overlays, struct model_overlay, i);
    overlay->draw(overlay->context, &emitter);
  }
  return !*error;
}
