// Lines that a thread has read or written in full during its epoch. Its next such accesses would change
// nothing, so its map lets them pass. All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_COVERED_H
#define PARTRACE_RACES_COVERED_H

#include "runtime/order/thread.h"

enum { MOST_COVERED_LINES = 1 << 18 };

struct covered {
  uint8_t *map;       // denies all else
  uint32_t countdown; // of repeated accesses, until the next look at a whole line
  uint32_t interval;
  uint32_t count;
  uint32_t *lines;
};

void covered_init(struct covered *covered);
bool covered_has(const struct covered *covered, uintptr_t address, bool is_written);
void covered_add(struct covered *covered, uintptr_t address, bool is_written);
void covered_clear(struct covered *covered);
// The memory has lost its past.
void covered_remove(struct covered *covered, uintptr_t address, size_t size);

#endif
