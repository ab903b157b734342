#include "runtime/log/codec.h"

#include "runtime/log/encoder.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t unzigzag(uint64_t value) { return value >> 1 ^ (0 - (value & 1)); }

size_t codec_size_bound(enum event_kind kind, const void *fields) { return encoder_size_bound(kind, fields); }

uint8_t *codec_encode(struct codec_state *state, uint8_t *out, enum event_kind kind, uint64_t time,
                      const void *fields) {
  return encoder_put_event(state, out, kind, time, fields);
}

static bool get_long_varint(struct decoder *decoder, uint64_t *value) {
  *value = 0;
  for (unsigned shift = 0; shift < 64 && decoder->next != decoder->end; shift += 7) {
    uint8_t byte = *decoder->next++;
    *value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return true;
  }
  return false;
}

static inline bool get_varint(struct decoder *decoder, uint64_t *value) {
  if (decoder->next == decoder->end || *decoder->next >= 0x80)
    return get_long_varint(decoder, value);
  *value = *decoder->next++;
  return true;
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

__attribute__((always_inline)) static inline bool get_field(struct decoder *decoder, enum field_type type,
                                                            void *value) {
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

bool codec_decode_field(struct decoder *decoder, enum field_type type, void *value) {
  return get_field(decoder, type, value);
}

bool codec_decode_fields(struct decoder *decoder, uint64_t kind, union event_fields *fields) {
  switch (kind) {
#define FIELD(type, name, description) &&get_field(decoder, FIELD_##type, &typed->name)
#define EVENT(name, description, gets)                                                                       \
  case EVENT_##name: {                                                                                       \
    struct event_##name *typed __attribute__((unused)) = &fields->name;                                      \
    return true gets;                                                                                        \
  }
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    return false;
  }
}

uint32_t codec_checksum(const void *data, size_t size) { return (uint32_t)XXH3_64bits(data, size); }
