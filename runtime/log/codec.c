#include "runtime/log/codec.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { VARINT_MAX = 10 };

static uint64_t zigzag(uint64_t value) { return value << 1 ^ (0 - (value >> 63)); }
static uint64_t unzigzag(uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *out++ = (uint8_t)(value | 0x80);
  *out++ = (uint8_t)value;
  return out;
}

static uint8_t *put_delta(uint8_t *out, uint64_t *base, uint64_t value) {
  out = put_varint(out, zigzag(value - *base));
  *base = value;
  return out;
}

static inline size_t field_size_bound(enum field_type type, const void *value) {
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

size_t codec_size_bound(enum event_kind kind, const void *fields) {
  const union event_fields *event = fields;
  size_t size = (size_t)2 * VARINT_MAX;
  switch (kind) {
#define FIELD(type, name, description) size += field_size_bound(FIELD_##type, &typed->name);
#define EVENT(name, description, fields)                                                                     \
  case EVENT_##name: {                                                                                       \
    const struct event_##name *typed __attribute__((unused)) = &event->name;                                 \
    fields break;                                                                                            \
  }
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    break;
  }
  return size;
}

static uint8_t *put_bytes(uint8_t *out, const struct bytes *bytes) {
  out = put_varint(out, bytes->size);
  if (bytes->size)
    memcpy(out, bytes->data, bytes->size);
  return out + bytes->size;
}

static uint8_t *put_list(uint8_t *out, const struct list *list) {
  out = put_varint(out, list->count);
  for (size_t i = 0; i < list->count; i++)
    out = put_varint(out, zigzag((uint64_t)list->items[i]));
  return out;
}

static uint8_t *put_edges(struct codec_state *state, uint8_t *out, const struct edges *edges) {
  out = put_varint(out, edges->count);
  for (const struct edge *edge = edges->items; edge != edges->items + edges->count; edge++) {
    out = put_varint(out, edge->lane);
    out = put_delta(out, &state->edge_positions[edge->lane % CODEC_EDGE_BASES], edge->position);
  }
  return out;
}

__attribute__((always_inline)) static inline uint8_t *put_field(struct codec_state *state, uint8_t *out,
                                                                enum field_type type, const void *value) {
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

uint8_t *codec_encode(struct codec_state *state, uint8_t *out, enum event_kind kind, uint64_t time,
                      const void *fields) {
  const union event_fields *event = fields;
  out = put_varint(put_varint(out, kind), time - state->time);
  state->time = time;
  switch (kind) {
#define FIELD(type, name, description) out = put_field(state, out, FIELD_##type, &typed->name);
#define EVENT(name, description, fields)                                                                     \
  case EVENT_##name: {                                                                                       \
    const struct event_##name *typed __attribute__((unused)) = &event->name;                                 \
    fields break;                                                                                            \
  }
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    break;
  }
  return out;
}

static bool get_varint(struct decoder *decoder, uint64_t *value) {
  *value = 0;
  for (unsigned shift = 0; shift < 64 && decoder->next != decoder->end; shift += 7) {
    uint8_t byte = *decoder->next++;
    *value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return true;
  }
  return false;
}

static bool get_delta(struct decoder *decoder, uint64_t *base, uint64_t *value) {
  uint64_t delta = 0;
  if (!get_varint(decoder, &delta))
    return false;
  *value = *base += unzigzag(delta);
  return true;
}

static bool get_signed(struct decoder *decoder, int64_t *value) {
  uint64_t zero = 0;
  return get_delta(decoder, &zero, (uint64_t *)value);
}

static bool get_bytes(struct decoder *decoder, struct bytes *bytes) {
  uint64_t size = 0;
  if (!get_varint(decoder, &size) || size > (size_t)(decoder->end - decoder->next))
    return false;
  *bytes = (struct bytes){(const char *)decoder->next, size};
  decoder->next += size;
  return true;
}

static bool get_list(struct decoder *decoder, struct list *list) {
  uint64_t count = 0;
  if (!get_varint(decoder, &count) || count > LOG_MAX_LIST)
    return false;
  *list = (struct list){decoder->lists->items, count};
  for (size_t i = 0; i < count; i++)
    if (!get_signed(decoder, &decoder->lists->items[i]))
      return false;
  return true;
}

static bool get_edges(struct decoder *decoder, struct edges *edges) {
  uint64_t count = 0;
  if (!get_varint(decoder, &count) || count > LOG_MAX_LIST)
    return false;
  *edges = (struct edges){decoder->lists->edges, count};
  for (struct edge *edge = decoder->lists->edges; edge != decoder->lists->edges + count; edge++) {
    uint64_t lane = 0;
    if (!get_varint(decoder, &lane) || lane >= LOG_MAX_LANES ||
        !get_delta(decoder, &decoder->state.edge_positions[lane % CODEC_EDGE_BASES], &edge->position))
      return false;
    edge->lane = (uint32_t)lane;
  }
  return true;
}

bool codec_decode_head(struct decoder *decoder, uint64_t *kind, uint64_t *time) {
  uint64_t elapsed = 0;
  if (!get_varint(decoder, kind) || !get_varint(decoder, &elapsed))
    return false;
  *time = decoder->state.time += elapsed;
  return true;
}

bool codec_decode_field(struct decoder *decoder, enum field_type type, void *value) {
  switch (type) {
  case FIELD_UINT:
  case FIELD_SITE:
  case FIELD_CALL:
    return get_varint(decoder, value);
  case FIELD_INT:
    return get_signed(decoder, value);
  case FIELD_TEXT:
  case FIELD_BYTES:
    return get_bytes(decoder, value);
  case FIELD_LIST:
    return get_list(decoder, value);
  case FIELD_TICK:
    return get_delta(decoder, &decoder->state.tick, value);
  case FIELD_ADDRESS:
    return get_delta(decoder, &decoder->state.address, value);
  case FIELD_EDGES:
    return get_edges(decoder, value);
  default:
    return false;
  }
}

uint32_t codec_checksum(const void *data, size_t size) { return (uint32_t)XXH3_64bits(data, size); }
