// The part of the heap that threads share. Blocks come in size classes, and never change their class.
#ifndef PARTRACE_HEAP_POOL_H
#define PARTRACE_HEAP_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum block_state {
  BLOCK_FREE = 0xf4ee,
  BLOCK_UNTOUCHED = 0x2e40,
  BLOCK_IN_USE = 0xa110,
  BLOCK_ORPHANED = 0x04fa,
  BLOCK_ALIGNED = 0xa119
};

// Precedes the program's bytes. Links live here, so a racy use after free still sees what it saw.
struct block_header {
  union {
    struct block_header *next; // in a free list; for BLOCK_ALIGNED, the real header
    size_t wanted_size;        // for BLOCK_IN_USE: what the program may use
  };
  uint32_t size_class;
  uint32_t state;
};

struct block_list {
  struct block_header *first;
  size_t count;
};

enum {
  CLASS_STEPS = 8, // for each doubling of the size
  CLASS_COUNT = CLASS_STEPS * 38,
  // Classes from here on bypass the caches.
  FIRST_LARGE_CLASS = CLASS_STEPS * 11,
};
#define LARGEST_BLOCK (1ULL << 42)

static inline size_t pool_round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// Sizes include the header.
static inline size_t pool_class_size(uint32_t size_class) {
  size_t step = size_class % CLASS_STEPS + 1;
  uint32_t group = size_class / CLASS_STEPS;
  return group ? (CLASS_STEPS + step) << (group + 3) : step * 16;
}

static inline uint32_t pool_class_of(size_t size) {
  size_t units = (size - 1) / 16;
  if (units < CLASS_STEPS)
    return (uint32_t)units;
  uint32_t shift = 60 - (uint32_t)__builtin_clzll(units);
  return shift * CLASS_STEPS + (uint32_t)(units >> shift);
}

// How many blocks move between a cache and the pool at once.
size_t pool_batch_size(uint32_t size_class);

// Each is a logged call. The first gives an empty list without memory.
struct block_list pool_take(uint32_t size_class);
void pool_give(uint32_t size_class, struct block_list blocks);
// For a thread that is not recorded. A later turn takes the block back, and logs that.
void pool_abandon(struct block_header *block);

// Keeps the pool unchanged during a begun call.
struct hook;
void pool_hold(struct hook *hook);
void pool_let_go(struct hook *hook);

#endif
