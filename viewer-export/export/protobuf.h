// Protocol buffers' wire format, written to memory that the caller has sized. These return the end.
#ifndef PARTRACE_EXPORT_PROTOBUF_H
#define PARTRACE_EXPORT_PROTOBUF_H

#include "runtime/log/encoder.h"

enum protobuf_wire_type { PROTOBUF_VARINT, PROTOBUF_FIXED64, PROTOBUF_SIZED };

static inline uint8_t *protobuf_tag(uint8_t *out, unsigned field, enum protobuf_wire_type type) {
  return put_varint(out, field << 3 | type);
}

static inline uint8_t *protobuf_number(uint8_t *out, unsigned field, uint64_t value) {
  return put_varint(protobuf_tag(out, field, PROTOBUF_VARINT), value);
}

// `value` points at a uint64_t or a double.
static inline uint8_t *protobuf_fixed(uint8_t *out, unsigned field, const void *value) {
  return mempcpy(protobuf_tag(out, field, PROTOBUF_FIXED64), value, sizeof(uint64_t));
}

// Starts a nested message or a string, whose bytes go to the result.
static inline uint8_t *protobuf_open(uint8_t *out, unsigned field) {
  return protobuf_tag(out, field, PROTOBUF_SIZED) + 1;
}

// `start` came from protobuf_open. Contents whose size takes more than a byte are moved.
static inline uint8_t *protobuf_close(uint8_t *start, const uint8_t *end) {
  size_t size = (size_t)(end - start);
  size_t shift = 0;
  for (size_t rest = size >> 7; rest; rest >>= 7)
    shift++;
  if (shift)
    memmove(start + shift, start, size);
  return put_varint(start - 1, size) + size;
}

#endif
