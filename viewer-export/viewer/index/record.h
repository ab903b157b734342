// The one kind of item in an index, and its packed form: six varints, relative to the record before.
#ifndef PARTRACE_VIEWER_RECORD_H
#define PARTRACE_VIEWER_RECORD_H

#include "runtime/log/encoder.h"

// A record stands for one state, instant, link or counter value. A digest stands for all those of one
// category between its `begin` and `end`.
struct record {
  uint64_t begin;
  uint64_t end;
  union {
    uint32_t label;
    uint32_t category; // of a digest
  };
  bool is_digest;
  bool is_unfinished;
  union {
    uint64_t event;
    uint64_t source; // of a link: the thread that it leaves
  };
  union {
    uint64_t object;
    uint64_t labels; // of a digest: see record_label_bit
    double least;    // of a counter
  };
  union {
    uint64_t bytes;
    uint64_t time; // of a digest: the sum of its records' lengths
    double most;   // of a counter
  };
};

enum { RECORD_MAX_SIZE = 6 * VARINT_MAX, RECORD_MIN_SIZE = 6 };

// A set of labels is kept in one word, so a bit may stand for several.
static inline uint64_t record_label_bit(uint32_t label) { return (uint64_t)1 << (label % 64); }

// What the next record's fields are relative to.
struct record_base {
  uint64_t begin;
  uint64_t event;
  uint64_t object;
};

static inline uint8_t *record_pack(uint8_t *out, struct record_base *base, const struct record *record) {
  out = put_delta(out, &base->begin, record->begin);
  out = put_varint(out, record->end - record->begin);
  out = put_varint(out, (uint64_t)record->label << 2 | record->is_digest << 1 | record->is_unfinished);
  out = put_delta(out, &base->event, record->event);
  out = put_delta(out, &base->object, record->object);
  return put_varint(out, record->bytes);
}

static inline uint64_t record_take_number(const uint8_t **next) {
  uint64_t value = *(*next)++;
  if (value < 0x80)
    return value;
  value &= 0x7f;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    uint8_t byte = *(*next)++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      break;
  }
  return value;
}

static inline uint64_t record_take_delta(const uint8_t **next, uint64_t *base) {
  uint64_t delta = record_take_number(next);
  return *base += delta >> 1 ^ (0 - (delta & 1));
}

// Reads at most RECORD_MAX_SIZE bytes, whatever they are.
static inline const uint8_t *record_unpack(const uint8_t *next, struct record_base *base,
                                           struct record *record) {
  record->begin = record_take_delta(&next, &base->begin);
  record->end = record->begin + record_take_number(&next);
  uint64_t head = record_take_number(&next);
  record->label = (uint32_t)(head >> 2);
  record->is_digest = head & 2;
  record->is_unfinished = head & 1;
  record->event = record_take_delta(&next, &base->event);
  record->object = record_take_delta(&next, &base->object);
  record->bytes = record_take_number(&next);
  return next;
}

#endif
