#include "viewer-export/viewer/server/events.h"

struct named_event events_parse(struct request *request) {
  const char *text = request_text(request, "event");
  g_auto(GStrv) parts =
      g_regex_split_simple("^([0-9]{1,9})\\.([0-9]{1,9}):([0-9]{1,18})\\z", text, G_REGEX_RAW, 0);
  if (g_strv_length(parts) < 4) {
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "an event is like 0.1:25, not '%.40s'", text);
    return (struct named_event){0};
  }
  uint64_t rank = g_ascii_strtoull(parts[1], NULL, 10);
  uint64_t number = g_ascii_strtoull(parts[2], NULL, 10);
  struct named_event event = {.index = g_ascii_strtoull(parts[3], NULL, 10)};
  for (; event.thread < request->index->threads->len; event.thread++) {
    const struct trace_thread *thread = index_thread_at(request->index, event.thread)->recorded;
    if (thread->process->rank == rank && thread->number == number && event.index < thread->event_count)
      return event;
  }
  request_refuse(request, MHD_HTTP_NOT_FOUND, "the trace has no event %s", text);
  return (struct named_event){0};
}

uint64_t events_find_time(struct event_clock *clock, const struct trace_thread *thread, uint64_t index) {
  if (clock->events > index + 1)
    events_clear_clock(clock);
  if (!clock->events && !clock->cursor)
    clock->cursor = trace_cursor_open(thread->process, thread);
  for (const struct trace_event *event = NULL;
       clock->cursor && clock->events <= index && (event = trace_cursor_next(clock->cursor, NULL));) {
    clock->events++;
    clock->time = event->time;
  }
  if (clock->events == thread->event_count)
    g_clear_pointer(&clock->cursor, trace_cursor_close);
  return clock->time;
}

void events_clear_clock(struct event_clock *clock) {
  g_clear_pointer(&clock->cursor, trace_cursor_close);
  *clock = (struct event_clock){0};
}
