// Turns events into bytes and back. An event is its kind, the time since the last event, then its fields,
// all as LEB128 varints. Deltas start from zero in each frame, so frames decode independently.
#ifndef PARTRACE_LOG_CODEC_H
#define PARTRACE_LOG_CODEC_H

#include "runtime/log/events.h"
#include "runtime/log/format.h"

#include <stdbool.h>

enum { CODEC_EDGE_BASES = 16 };

// The values that deltas refer to.
struct codec_state {
  uint64_t time;
  uint64_t tick;
  uint64_t address;
  uint64_t edge_positions[CODEC_EDGE_BASES]; // by lane, modulo their number
};

// An upper bound of the event's encoded size.
size_t codec_size_bound(enum event_kind kind, const void *fields);

// `fields` is the kind's struct, and `time` is not below the last event's. Returns the end of the output.
uint8_t *codec_encode(struct codec_state *state, uint8_t *out, enum event_kind kind, uint64_t time,
                      const void *fields);

// Where decoded lists go. An event has at most one field of each of the two types.
struct codec_lists {
  int64_t items[LOG_MAX_LIST];
  struct edge edges[LOG_MAX_LIST];
};

struct decoder {
  const uint8_t *next;
  const uint8_t *end;
  struct codec_state state;
  struct codec_lists *lists;
};

// These return false on malformed input. Decoded bytes point into the input.
bool codec_decode_head(struct decoder *decoder, uint64_t *kind, uint64_t *time);
// `value` points at the type's `field_*` typedef.
bool codec_decode_field(struct decoder *decoder, enum field_type type, void *value);

// All fields of a kind, from a log that this very build wrote.
bool codec_decode_fields(struct decoder *decoder, uint64_t kind, union event_fields *fields);

// The checksum of log and frame headers.
uint32_t codec_checksum(const void *data, size_t size);

#endif
