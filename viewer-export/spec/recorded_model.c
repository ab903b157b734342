#include "viewer-export/spec/recorded_model.h"

#include "viewer-export/trace/cursor.h"

// Returns whether the process has a whole one.
static bool read_text(const struct trace_process *process, GString *path, GString *text, GError **error) {
  bool is_whole = false;
  struct trace_cursor *cursor = trace_cursor_open(process, NULL);
  for (const struct trace_event *event = NULL;
       !is_whole && text->len <= SPEC_MAX_SIZE && (event = trace_cursor_next(cursor, error));) {
    if (event->kind != EVENT_model_text)
      continue;
    const struct event_model_text *piece = &event->as.model_text;
    g_string_append_len(g_string_truncate(path, 0), piece->path.data, (gssize)piece->path.size);
    g_string_append_len(text, piece->text.data, (gssize)piece->text.size);
    is_whole = !piece->continues;
  }
  trace_cursor_close(cursor);
  return is_whole;
}

struct spec_document *recorded_model_read(const struct trace *trace, GError **error) {
  for (guint i = 0; i < trace->processes->len; i++) {
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    GError *failure = NULL;
    if (read_text(trace->processes->pdata[i], path, text, &failure))
      return spec_parse(path->str, text->str, text->len, error);
    if (failure) {
      g_propagate_error(error, failure);
      break;
    }
  }
  return NULL;
}
