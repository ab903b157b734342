// A `counter` event holds a double as an integer and a power of two, so whole numbers stay short and legible.
#ifndef PARTRACE_LOG_COUNTER_VALUE_H
#define PARTRACE_LOG_COUNTER_VALUE_H

#include "runtime/log/events.h"

#include <stdbool.h>
#include <string.h>

// Exact. Returns false for an infinity or a NaN, which are not logged.
static inline bool counter_set_value(struct event_counter *counter, double value) {
  enum { FRACTION_BITS = 52, NOT_FINITE = 0x7ff, BIAS = 1075, SPARE_BITS = 10 };
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  int64_t biased = (int64_t)(bits >> FRACTION_BITS & NOT_FINITE);
  uint64_t digits = (bits & ((1ULL << FRACTION_BITS) - 1)) | (uint64_t)(biased != 0) << FRACTION_BITS;
  int64_t exponent = digits ? (biased ? biased : 1) - BIAS : 0;
  for (; exponent < 0 && !(digits & 1); exponent++)
    digits >>= 1;
  if (exponent > 0 && exponent <= SPARE_BITS) {
    digits <<= exponent;
    exponent = 0;
  }
  counter->value = bits >> 63 ? -(int64_t)digits : (int64_t)digits;
  counter->exponent = exponent;
  return biased != NOT_FINITE;
}

#endif
