#include "viewer-export/trace/cursor.h"

#include "viewer-export/trace/stream.h"

struct trace_cursor {
  struct stream stream;
  struct stream_output output;
};

struct trace_cursor *trace_cursor_open(const struct trace_process *process,
                                       const struct trace_thread *thread) {
  struct trace_cursor *cursor = g_new(struct trace_cursor, 1);
  cursor->stream = stream_start(process, thread);
  return cursor;
}

const struct trace_event *trace_cursor_next(struct trace_cursor *cursor, GError **error) {
  if (stream_advance(&cursor->stream, error) != STREAM_READY ||
      !stream_decode(&cursor->stream, &cursor->output, error))
    return NULL;
  return &cursor->output.event;
}

void trace_cursor_close(struct trace_cursor *cursor) {
  stream_finish(&cursor->stream);
  g_free(cursor);
}
