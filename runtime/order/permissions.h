// A permission map, read and written a block of 64 lines at a time. Callers hold the locks of the block and
// of both its neighbours, since span bits reach across.
#ifndef PARTRACE_ORDER_PERMISSIONS_H
#define PARTRACE_ORDER_PERMISSIONS_H

#include "runtime/abi.h"

#include <emmintrin.h>

enum { BLOCK_LINES = 64, MAP_BLOCKS = PARTRACE_MAP_LINES / BLOCK_LINES };

// One bit for each line. Whoever may write a line may read it.
struct permissions {
  uint64_t read;
  uint64_t write;
};

static inline struct permissions permissions_load(const uint8_t *map, uint32_t block) {
  const __m128i *bytes = (const __m128i *)(map + (size_t)block * BLOCK_LINES);
  struct permissions permissions = {0};
  for (int i = 0; i < 4; i++) {
    permissions.read |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(bytes[i], 7)) << 16 * i;
    permissions.write |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(bytes[i], 6)) << 16 * i;
  }
  return permissions;
}

// Turns each of the low 8 bits into a byte that is 0 or 1.
static inline uint64_t bits_to_bytes(uint64_t bits) {
  const uint64_t ones = 0x0101010101010101;
  uint64_t selected = (bits & 0xff) * ones & 0x8040201008040201;
  return (selected + 0x7f * ones) >> 7 & ones;
}

// The map's owner may be reading it: each byte changes once, from its old value to its new one.
static inline void permissions_store(uint8_t *map, uint32_t block, struct permissions permissions) {
  const uint64_t plain_bits = (PARTRACE_MAY_READ | PARTRACE_MAY_WRITE) * 0x0101010101010101;
  const size_t first = (size_t)block * BLOCK_LINES;
  volatile uint64_t *words = (volatile uint64_t *)(map + first);
  uint64_t following = map[(first + BLOCK_LINES) % PARTRACE_MAP_LINES];
  for (int i = 7; i >= 0; i--) {
    uint64_t word = bits_to_bytes(permissions.read >> 8 * i) | bits_to_bytes(permissions.write >> 8 * i) << 1;
    words[i] = word | (word & (word >> 8 | following << 56) & plain_bits) << 2;
    following = word;
  }
  volatile uint8_t *preceding = map + (first + PARTRACE_MAP_LINES - 1) % PARTRACE_MAP_LINES;
  uint8_t old = *preceding;
  uint8_t plain = old & (uint8_t)plain_bits;
  uint8_t updated = (uint8_t)(plain | (plain & following) << 2);
  if (updated != old)
    *preceding = updated;
}

#endif
