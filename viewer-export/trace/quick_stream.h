// stream_advance and stream_decode for readers that need only an event's kind, thread, index, time and `as`.
// They do the common case inline: a frame, not a slot, and an event that has exactly this release's fields.
#ifndef PARTRACE_TRACE_QUICK_STREAM_H
#define PARTRACE_TRACE_QUICK_STREAM_H

#include "viewer-export/trace/stream.h"
#include "viewer-export/trace/timebase.h"

#define QUICK __attribute__((always_inline)) static inline

// Zeros follow a frame, so numbers need no bounds check, and one at the event's end will do.
struct quick_decoder {
  const uint8_t *next;
  bool is_malformed;
};

QUICK uint64_t quick_number(struct quick_decoder *quick) {
  uint64_t byte = *quick->next++;
  uint64_t value = byte & 0x7f;
  for (unsigned shift = 7; byte & 0x80; shift += 7) {
    if (shift >= 64) {
      quick->is_malformed = true;
      break;
    }
    byte = *quick->next++;
    value |= (byte & 0x7f) << shift;
  }
  return value;
}

QUICK uint64_t quick_signed(struct quick_decoder *quick) {
  uint64_t value = quick_number(quick);
  return value >> 1 ^ (0 - (value & 1));
}

QUICK void quick_sequence(struct quick_decoder *quick, struct decoder *decoder, enum field_type type,
                          void *value) {
  if (!*quick->next) {
    memcpy(value, &(struct bytes){(const char *)decoder->lists, 0}, sizeof(struct bytes));
    quick->next++;
    return;
  }
  decoder->next = quick->next;
  quick->is_malformed |= quick->next > decoder->end || !codec_decode_field(decoder, type, value);
  quick->next = decoder->next;
}

QUICK void quick_field(struct quick_decoder *quick, struct decoder *decoder, enum field_type type,
                       void *value) {
  if (type == FIELD_TEXT || type == FIELD_BYTES || type == FIELD_LIST || type == FIELD_EDGES)
    quick_sequence(quick, decoder, type, value);
  else if (type == FIELD_TICK)
    *(uint64_t *)value = decoder->state.tick += quick_signed(quick);
  else if (type == FIELD_ADDRESS)
    *(uint64_t *)value = decoder->state.address += quick_signed(quick);
  else
    *(uint64_t *)value = type == FIELD_INT ? quick_signed(quick) : quick_number(quick);
}

// EVENT_KIND_COUNT if the next event is not of the common case.
QUICK enum event_kind quick_stream_peek(const struct stream *stream) {
  return stream->buffer && stream->next_kind < NATIVE_KINDS ? stream->native_kinds[stream->next_kind] - 1
                                                            : EVENT_KIND_COUNT;
}

// The `call` field of the next event, which is a `begin`.
QUICK uint64_t quick_stream_peek_call(const struct stream *stream) {
  struct quick_decoder quick = {.next = stream->decoder.next};
  for (size_t i = 0; i < offsetof(struct event_begin, call) / sizeof(uint64_t); i++)
    quick_number(&quick);
  return quick_number(&quick);
}

QUICK enum stream_state quick_stream_advance(struct stream *stream, GError **error) {
  struct decoder *decoder = &stream->decoder;
  if (decoder->next == decoder->end || !stream->buffer)
    return stream_advance(stream, error);
  struct quick_decoder quick = {.next = decoder->next};
  uint64_t kind = quick_number(&quick);
  uint64_t recorded = decoder->state.time + quick_number(&quick);
  if (quick.is_malformed || quick.next > decoder->end)
    return stream_advance(stream, error);
  stream->event_start = decoder->next;
  decoder->next = quick.next;
  decoder->state.time = recorded;
  stream->next_kind = kind;
  uint64_t time = timebase_convert(stream->clock, recorded);
  stream->next_time = MAX(stream->next_time, time);
  return STREAM_READY;
}

// `kind` is what quick_stream_peek gave.
QUICK bool quick_stream_decode(struct stream *stream, enum event_kind kind, struct stream_output *output,
                               GError **error) {
  struct trace_event *event = &output->event;
  struct decoder *decoder = &stream->decoder;
  struct quick_decoder quick = {.next = decoder->next};
  decoder->lists = &output->lists;
  switch (kind) {
#define FIELD(type, name, description) quick_field(&quick, decoder, FIELD_##type, &typed->name);
#define EVENT(name, description, fields)                                                                     \
  case EVENT_##name: {                                                                                       \
    struct event_##name *typed G_GNUC_UNUSED = &event->as.name;                                              \
    fields break;                                                                                            \
  }
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    return stream_decode(stream, output, error);
  }
  if (quick.is_malformed || quick.next > decoder->end)
    return stream_refuse_event(stream, "is malformed", error);
  decoder->next = quick.next;
  event->process = stream->process;
  event->thread = stream->thread;
  event->index = stream->next_index++;
  event->time = stream->next_time;
  event->kind = kind;
  stream->events_in_frame++;
  return true;
}

#endif
