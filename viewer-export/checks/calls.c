#include "viewer-export/checks/calls.h"

#include "viewer-export/trace/merge.h"

struct reading {
  const struct call_listener *listener;
  void *context;
  bool goes_on;
};

static struct seen_call *innermost(const struct seen_thread *thread) {
  return thread->calls->len ? &g_array_index(thread->calls, struct seen_call, thread->calls->len - 1) : NULL;
}

static void begin(struct reading *reading, struct seen_thread *thread, const struct trace_event *event,
                  struct event_begin fields) {
  struct seen_call call = {{{event->thread, event->index, event->time},
                            trace_find_site(event->process, fields.site),
                            trace_find_call(event->process, fields.call)},
                           fields.object,
                           fields.argument,
                           .is_missed_poll =
                               event->kind == EVENT_call && event->as.call.result == RESULT_POLL_MISSED};
  g_array_append_val(thread->calls, call);
  reading->goes_on = reading->listener->begin(reading->context, thread, innermost(thread));
}

static void end(struct reading *reading, struct seen_thread *thread, int64_t result) {
  if (!thread->calls->len)
    return;
  reading->listener->end(reading->context, thread, innermost(thread), result);
  g_array_set_size(thread->calls, thread->calls->len - 1);
}

static void follow(struct reading *reading, struct seen_thread *thread, const struct trace_event *event) {
  const struct event_call *call = &event->as.call;
  switch (event->kind) {
  case EVENT_enter:
    g_ptr_array_add(thread->functions, (gpointer)trace_find_site(event->process, event->as.enter.function));
    break;
  case EVENT_leave:
    g_ptr_array_set_size(thread->functions, (gint)MAX(thread->functions->len, 1) - 1);
    break;
  case EVENT_begin:
    begin(reading, thread, event, event->as.begin);
    break;
  case EVENT_call:
    begin(reading, thread, event,
          (struct event_begin){
              .site = call->site, .call = call->call, .object = call->object, .argument = call->argument});
    end(reading, thread, call->result);
    break;
  case EVENT_end:
    end(reading, thread, event->as.end.result);
    break;
  default:
    reading->listener->detail(reading->context, thread, innermost(thread), event);
  }
}

bool calls_read(const struct trace_process *process, const struct call_listener *listener, void *context,
                GError **error) {
  g_autofree struct seen_thread *threads = g_new(struct seen_thread, process->threads->len);
  g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < process->threads->len; i++) {
    const struct trace_thread *thread = process->threads->pdata[i];
    threads[i] = (struct seen_thread){thread, g_array_new(false, false, sizeof(struct seen_call)),
                                      g_ptr_array_new(), listener->start_thread(context, thread)};
    g_hash_table_insert(by_thread, (gpointer)thread, &threads[i]);
  }
  struct selection *rank = selection_new();
  selection_add(rank, process->rank, process->rank);
  struct trace_merge *merge = trace_merge_open(process->trace, &(struct trace_filter){.ranks = rank});
  struct reading reading = {listener, context, true};
  struct seen_thread *current = NULL;
  GError *failure = NULL;
  for (const struct trace_event *event; reading.goes_on && (event = trace_merge_next(merge, &failure));) {
    if (!current || current->thread != event->thread)
      current = g_hash_table_lookup(by_thread, event->thread);
    follow(&reading, current, event);
  }
  trace_merge_close(merge);
  selection_free(rank);
  for (guint i = 0; i < process->threads->len; i++) {
    listener->finish_thread(context, &threads[i]);
    g_array_unref(threads[i].calls);
    g_ptr_array_unref(threads[i].functions);
  }
  if (failure)
    g_propagate_error(error, failure);
  return !failure;
}

char *calls_name_thread(const struct trace_thread *thread) {
  const struct trace_process *process = thread->process;
  if (process->trace->rank_count == 1 && (process->threads->len > 1 || !*process->launcher))
    return g_strdup_printf("thread %u", thread->number);
  return process->threads->len > 1 ? g_strdup_printf("rank %u, thread %u", process->rank, thread->number)
                                   : g_strdup_printf("rank %u", process->rank);
}

struct finding_location *place_add(struct finding *finding, const struct place *place, const char *format,
                                   ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *name = calls_name_thread(place->event.thread);
  return finding_add_location(finding, place->event, place->site, "%s %s", name, text);
}
