// The writing half of codec.h, inline: for a constant kind it shrinks to a few stores.
#ifndef PARTRACE_LOG_ENCODER_H
#define PARTRACE_LOG_ENCODER_H

#include "runtime/log/codec.h"

#include <string.h>

#define ENCODER __attribute__((always_inline)) static inline

enum { VARINT_MAX = 10 };

ENCODER uint64_t zigzag(uint64_t value) { return value << 1 ^ (0 - (value >> 63)); }

ENCODER uint8_t *put_varint(uint8_t *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *out++ = (uint8_t)(value | 0x80);
  *out++ = (uint8_t)value;
  return out;
}

ENCODER uint8_t *put_delta(uint8_t *out, uint64_t *base, uint64_t value) {
  out = put_varint(out, zigzag(value - *base));
  *base = value;
  return out;
}

ENCODER size_t field_size_bound(enum field_type type, const void *value) {
  switch (type) {
  case FIELD_TEXT:
  case FIELD_BYTES:
    return VARINT_MAX + ((const struct bytes *)value)->size;
  case FIELD_LIST:
    return VARINT_MAX * (1 + ((const struct list *)value)->count);
  case FIELD_EDGES:
    return (2 + VARINT_MAX) * (1 + ((const struct edges *)value)->count);
  default:
    return VARINT_MAX;
  }
}

ENCODER size_t encoder_size_bound(enum event_kind kind, const void *fields) {
  size_t size = (size_t)2 * VARINT_MAX;
  switch (kind) {
#define FIELD(type, name, description) size += field_size_bound(FIELD_##type, &typed->name);
#define EVENT EVENT_CASE
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    break;
  }
  return size;
}

ENCODER uint8_t *put_bytes(uint8_t *out, const struct bytes *bytes) {
  out = put_varint(out, bytes->size);
  if (bytes->size)
    memcpy(out, bytes->data, bytes->size);
  return out + bytes->size;
}

ENCODER uint8_t *put_list(uint8_t *out, const struct list *list) {
  out = put_varint(out, list->count);
  for (size_t i = 0; i < list->count; i++)
    out = put_varint(out, zigzag((uint64_t)list->items[i]));
  return out;
}

ENCODER uint8_t *put_edges(struct codec_state *state, uint8_t *out, const struct edges *edges) {
  out = put_varint(out, edges->count);
  for (size_t i = 0; i < edges->count; i++) {
    const struct edge *edge = &edges->items[i];
    out = put_varint(out, edge->lane);
    out = put_delta(out, &state->edge_positions[edge->lane % CODEC_EDGE_BASES], edge->position);
  }
  return out;
}

ENCODER uint8_t *put_field(struct codec_state *state, uint8_t *out, enum field_type type, const void *value) {
  switch (type) {
  case FIELD_INT:
    return put_varint(out, zigzag(*(const uint64_t *)value));
  case FIELD_TEXT:
  case FIELD_BYTES:
    return put_bytes(out, value);
  case FIELD_LIST:
    return put_list(out, value);
  case FIELD_TICK:
    return put_delta(out, &state->tick, *(const uint64_t *)value);
  case FIELD_ADDRESS:
    return put_delta(out, &state->address, *(const uint64_t *)value);
  case FIELD_EDGES:
    return put_edges(state, out, value);
  default:
    return put_varint(out, *(const uint64_t *)value);
  }
}

ENCODER uint8_t *encoder_put_event(struct codec_state *state, uint8_t *out, enum event_kind kind,
                                   uint64_t time, const void *fields) {
  out = put_varint(put_varint(out, kind), time - state->time);
  state->time = time;
  switch (kind) {
#define FIELD(type, name, description) out = put_field(state, out, FIELD_##type, &typed->name);
#define EVENT EVENT_CASE
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    break;
  }
  return out;
}

#endif
