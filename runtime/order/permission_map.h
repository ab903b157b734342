// A permission map, read and written a block of 64 lines at a time. Callers hold the locks of the block and
// of both its neighbours, since span bits reach across.
#ifndef PARTRACE_ORDER_PERMISSION_MAP_H
#define PARTRACE_ORDER_PERMISSION_MAP_H

#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>

enum { BLOCK_LINES = 64, MAP_BLOCKS = PARTRACE_MAP_LINES / BLOCK_LINES, BLOCK_WORDS = BLOCK_LINES / 8 };

#define ALL_LINES UINT64_MAX
#define EACH_BYTE 0x0101010101010101ULL

// One bit for each line. Whoever may write a line may read it.
struct permissions {
  uint64_t read;
  uint64_t write;
};

// Turns each of the low 8 bits into a byte that is 0 or 1.
static inline uint64_t bits_to_bytes(uint64_t bits) {
  uint64_t selected = (bits & 0xff) * EACH_BYTE & 0x8040201008040201;
  return (selected + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
}

static inline bool is_all_or_none(uint64_t lines) { return lines + 1 <= 1; }

// The map's owner may be reading it: each byte changes once, from its old value to its new one.
static inline void permission_map_store(uint8_t *map, uint32_t block, struct permissions permissions) {
  const uint64_t plain_bits = (PARTRACE_MAY_READ | PARTRACE_MAY_WRITE) * EACH_BYTE;
  const size_t first = (size_t)block * BLOCK_LINES;
  volatile uint64_t *words = (volatile uint64_t *)(map + first);
  uint64_t following = permissions.read ? map[(first + BLOCK_LINES) % PARTRACE_MAP_LINES] : 0;
  bool is_uniform = is_all_or_none(permissions.read) && is_all_or_none(permissions.write);
  uint64_t word = (permissions.read & EACH_BYTE) | (permissions.write & EACH_BYTE) << 1;
  for (int i = BLOCK_WORDS - 1; i >= 0; i--) {
    if (!is_uniform)
      word = bits_to_bytes(permissions.read >> 8 * i) | bits_to_bytes(permissions.write >> 8 * i) << 1;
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
