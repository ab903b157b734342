// Lists the containers, and feeds the merged events to their timelines. What concerns a whole process is
// here.
#include "viewer-export/model/model.h"

#include "viewer-export/model/overlay.h"
#include "viewer-export/model/timeline.h"
#include "viewer-export/trace/merge.h"
#include "viewer-export/trace/outcome.h"

#include <inttypes.h>

struct process_progress {
  struct model_counter threads;
  size_t unread_threads;
};

struct thread_progress {
  struct timeline timeline;
  struct process_progress *process;
};

struct model *model_open(const struct trace *trace, const struct model_filter *filter) {
  struct model *model = g_new(struct model, 1);
  *model =
      (struct model){trace, *filter, g_ptr_array_new(), .warnings = g_ptr_array_new_with_free_func(g_free)};
  model->overlays = g_array_new(false, false, sizeof(struct model_overlay));
  trace_add_label(trace, "threads", "");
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

static void note_process_event(const struct emitter *emitter, const struct trace_event *event) {
  struct model_notice notice = {.process = event->process, .time = event->time};
  if (event->kind == EVENT_untimed) {
    const struct event_untimed *untimed = &event->as.untimed;
    notice.kind = MODEL_UNTIMED;
    notice.site = trace_find_site(event->process, untimed->function);
    emit_notice(emitter, notice,
                "%s is no longer timed, after %" PRIu64 " calls of %" PRIu64 " ns on average",
                notice.site->function, untimed->calls, untimed->mean_time);
  } else if (event->kind == EVENT_size_limit && event->process->has_gap) {
    notice.kind = MODEL_INCOMPLETE;
    emit_notice(emitter, notice,
                "the log reached max_size: events are missing from here to the last moments, whose messages "
                "have no arrows");
  } else if (event->kind == EVENT_unsupported) {
    const struct event_unsupported *unsupported = &event->as.unsupported;
    notice.kind = MODEL_UNSUPPORTED;
    notice.site = trace_find_site(event->process, unsupported->site);
    emit_notice(emitter, notice, "%.*s cannot be replayed", (int)unsupported->name.size,
                unsupported->name.data);
  }
}

static void note_endings(const struct emitter *emitter) {
  const struct model *model = emitter->model;
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    bool is_whole = process->completeness == TRACE_CLOSED || process->completeness == TRACE_KILLED;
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

static void count_threads(const struct emitter *emitter, struct model_counter *threads, uint64_t time,
                          int change) {
  if (threads->value)
    emit_counter(emitter, *threads, time);
  threads->time = MAX(threads->time, time);
  threads->value += change;
}

static void finish_thread(struct timelines *shared, struct thread_progress *thread) {
  struct process_progress *process = thread->process;
  timeline_finish(&thread->timeline);
  if (--process->unread_threads)
    return;
  const struct trace_process *recorded = process->threads.process;
  count_threads(&shared->emitter, &process->threads, recorded->last_time, -(int)process->threads.value);
  emit_counter(&shared->emitter, process->threads, process->threads.time + 1);
  messages_end_rank(shared->messages, recorded->rank);
}

static void apply_thread_event(struct timelines *shared, struct thread_progress *thread,
                               const struct trace_event *event) {
  if (event->index == 0) {
    stack_start(&thread->timeline.stack, &shared->emitter, thread->timeline.thread);
    count_threads(&shared->emitter, &thread->process->threads, event->time, 1);
  }
  timeline_apply(&thread->timeline, event);
  if (event->index + 1 < event->thread->event_count)
    return;
  if (event->kind == EVENT_thread_end || event->kind == EVENT_to_tail)
    count_threads(&shared->emitter, &thread->process->threads, event->time, -1);
  finish_thread(shared, thread);
}

static void read_events(struct timelines *shared, GError **error) {
  const struct model *model = shared->emitter.model;
  struct trace_merge *merge = trace_merge_open(
      model->trace, &(struct trace_filter){.ranks = model->filter.ranks, .with_process_streams = true});
  struct thread_progress *thread = NULL;
  for (const struct trace_event *event; !*error && (event = trace_merge_next(merge, error));) {
    if (!event->thread) {
      note_process_event(&shared->emitter, event);
      if (event->kind == EVENT_size_limit && event->process->has_gap)
        messages_stop(shared->messages);
      continue;
    }
    if (!thread || thread->timeline.thread->recorded != event->thread)
      thread = g_hash_table_lookup(shared->by_thread, event->thread);
    apply_thread_event(shared, thread, event);
  }
  trace_merge_close(merge);
}

bool model_read(struct model *model, const struct model_sink *sink, GError **error) {
  struct timelines shared = {
      .emitter = {.model = model, .sink = sink},
      .by_thread = g_hash_table_new(NULL, NULL),
      .communicators = g_hash_table_new(NULL, NULL),
      .sources = g_array_new(false, false, sizeof(uint32_t)),
  };
  shared.locks = locks_new(&shared.emitter);
  shared.constructs = constructs_new(&shared.emitter);
  shared.messages = messages_new(&shared.emitter);
  struct process_progress *processes = g_new(struct process_progress, model->processes->len);
  struct thread_progress *threads = g_new(struct thread_progress, model->thread_count);
  size_t thread_count = 0;
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    processes[i] = (struct process_progress){
        {process, .name = "threads", .label = trace_add_label(model->trace, "threads", "")},
        process->threads->len};
    for (guint position = 0; position < process->threads->len; position++, thread_count++) {
      threads[thread_count] =
          (struct thread_progress){{&shared, .thread = &model->threads[thread_count]}, &processes[i]};
      g_hash_table_insert(shared.by_thread, process->threads->pdata[position], &threads[thread_count]);
    }
    if (!process->threads->len)
      messages_end_rank(shared.messages, process->rank);
  }

  read_events(&shared, error);
  for (size_t i = 0; i < thread_count; i++)
    if (threads[i].timeline.stack.top)
      finish_thread(&shared, &threads[i]);
  messages_finish(shared.messages);
  note_endings(&shared.emitter);
  for (guint i = 0; i < model->overlays->len && !*error; i++) {
    const struct model_overlay *overlay = &g_array_index(model->overlays, struct model_overlay, i);
    overlay->draw(overlay->context, &shared.emitter);
  }
  if (shared.emitter.early_links)
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("the hosts' clocks disagree: %" PRIu64 " messages seem to arrive before "
                                    "they were sent, so their arrows end at the time of sending",
                                    shared.emitter.early_links));

  locks_free(shared.locks);
  constructs_free(shared.constructs);
  g_hash_table_unref(shared.by_thread);
  g_hash_table_unref(shared.communicators);
  g_array_unref(shared.sources);
  g_free(threads);
  g_free(processes);
  return !*error;
}
