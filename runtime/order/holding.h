// The directory's entries. Each is guarded by the lock of its block's region.
#ifndef PARTRACE_ORDER_HOLDING_H
#define PARTRACE_ORDER_HOLDING_H

#include "runtime/order/permission_map.h"

// What one lane has of a block.
struct holding {
  _Alignas(64) struct permissions open; // as in the map
  uint64_t used;                        // it may have touched these since another lane last wrote them
  uint64_t written;                     // it is their last writer; a subset of `used`
  uint64_t closed_at;                   // a position by which it had finished with what is not open
  uint64_t lost;                        // others took these from it on a guess
  uint32_t place; // 1 + its index in the lane's closable blocks, or 0; only the lane uses this
  uint8_t closings_left;
  // Of its misses on others' lines since it last closed the block: how many, and 1 + the line of the latest.
  uint8_t misses;
  uint8_t last_miss;
};

// A set of lanes has bit N if it may hold a lane whose number is N modulo 64.
struct block {
  uint64_t users;
  uint64_t writers;
  uint8_t caution; // rises with each wrong guess, and falls with each other one
};

#endif
