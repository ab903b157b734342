// Decodes one stream in two steps, so that a merge can order streams by their next event's time and still
// needs room for only one decoded event.
#ifndef PARTRACE_TRACE_STREAM_H
#define PARTRACE_TRACE_STREAM_H

#include "runtime/log/codec.h"
#include "viewer-export/trace/store.h"

struct stream {
  const struct trace_process *process;
  const struct trace_thread *thread; // null for the process stream
  const struct trace_clock *clock;
  const uint8_t *native_kinds;
  uint8_t *buffer;
  const uint8_t *event_start;
  guint next_frame;
  uint32_t events_in_frame; // decoded so far
  uint64_t next_index;
  uint64_t next_kind;
  uint64_t next_time;
  struct decoder decoder;
  const struct stream_index *index; // null if the stream is empty
};

struct stream_output {
  struct trace_event event;
  struct codec_lists lists;
};

enum stream_state { STREAM_READY, STREAM_ENDED, STREAM_FAILED };

// Takes no memory before the first stream_advance.
struct stream stream_start(const struct trace_process *process, const struct trace_thread *thread);
// Moves a stream that has just started to the first of its live slots.
void stream_skip_frames(struct stream *stream);
// Starts a stream that has ended anew, at the event that it had come to, after its process's log has grown.
enum stream_state stream_resume(struct stream *stream, struct stream_output *output, GError **error);
// Reads the next event's kind and time. That voids the last decoded event.
enum stream_state stream_advance(struct stream *stream, GError **error);
// Reads the rest of the event, once after each STREAM_READY.
bool stream_decode(struct stream *stream, struct stream_output *output, GError **error);
void stream_finish(struct stream *stream);
// Sets a TRACE_ERROR_CORRUPT for the next event, and returns false.
bool stream_refuse_event(const struct stream *stream, const char *flaw, GError **error);

#endif
