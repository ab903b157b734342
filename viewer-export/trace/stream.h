// Decodes one stream in two steps, so that a merge can order streams by their next event's time and still
// needs room for only one decoded event.
#ifndef PARTRACE_TRACE_STREAM_H
#define PARTRACE_TRACE_STREAM_H

#include "runtime/log/codec.h"
#include "viewer-export/trace/schema.h"
#include "viewer-export/trace/timebase.h"

struct stream {
  const struct trace_process *process;
  const struct trace_thread *thread; // null for the process stream
  const struct stream_index *index;  // null if the stream is empty
  uint8_t *buffer;
  struct decoder decoder;
  const uint8_t *event_start;
  guint next_frame;
  uint32_t events_in_frame; // decoded so far
  uint64_t next_index;
  uint64_t next_kind;
  uint64_t next_time;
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
// Reads the next event's kind and time. That voids the last decoded event.
enum stream_state stream_advance(struct stream *stream, GError **error);
// Reads the rest of the event, once after each STREAM_READY.
bool stream_decode(struct stream *stream, struct stream_output *output, GError **error);
void stream_finish(struct stream *stream);

// For readers that need an event's kind, thread, index, time and `as`, and nothing else. These do the common
// case inline, and leave the rest, and all errors, to the two above.
static inline enum stream_state stream_advance_quickly(struct stream *stream, GError **error) {
  enum { MORE = 0x80, HEAD_SIZE = 4 };
  struct decoder *decoder = &stream->decoder;
  const uint8_t *head = decoder->next;
  if (decoder->end - head < HEAD_SIZE || !stream->buffer || head[0] & MORE ||
      head[1] & head[2] & head[3] & MORE)
    return stream_advance(stream, error);
  // Without branches, since the length of a time is unpredictable.
  uint64_t has_second = head[1] >> 7;
  uint64_t has_third = has_second & head[2] >> 7;
  decoder->state.time +=
      (head[1] & (MORE - 1U)) | (head[2] & (MORE - 1U)) * has_second << 7 | head[3] * has_third << 14;
  decoder->next = head + 2 + has_second + has_third;
  stream->next_kind = head[0];
  uint64_t time = timebase_convert(stream->process->clock, decoder->state.time);
  stream->next_time = MAX(stream->next_time, time);
  stream->event_start = head;
  return STREAM_READY;
}

// Null if the next event's kind was not described.
static inline const struct trace_kind *stream_peek(const struct stream *stream) {
  return schema_find(stream->process->log->kinds, stream->next_kind);
}

static inline bool stream_decode_quickly(struct stream *stream, const struct trace_kind *kind,
                                         struct stream_output *output, GError **error) {
  if (!kind || !kind->is_native)
    return stream_decode(stream, output, error);
  struct trace_event *event = &output->event;
  const uint8_t *fields = stream->decoder.next;
  stream->decoder.lists = &output->lists;
  if (kind->field_count && !codec_decode_fields(&stream->decoder, kind->known_as, &event->as)) {
    stream->decoder.next = fields;
    return stream_decode(stream, output, error);
  }
  event->process = stream->process;
  event->thread = stream->thread;
  event->index = stream->next_index++;
  event->time = stream->next_time;
  event->kind = kind->known_as;
  stream->events_in_frame++;
  return true;
}

#endif
