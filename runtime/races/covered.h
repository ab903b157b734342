// Lines that count as read or written in full during a thread's epoch. Its next such accesses would change
// nothing, so its map lets them pass. All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_COVERED_H
#define PARTRACE_RACES_COVERED_H

#include "runtime/order/thread.h"
#include "runtime/os/segment.h"

enum {
  MOST_COVERED_LINES = 1 << 18,
  COVERED_READ = PARTRACE_MAY_READ << PARTRACE_PLAIN_SHIFT,
  COVERED_WRITTEN = PARTRACE_MAY_WRITE << PARTRACE_PLAIN_SHIFT,
  COVERED_SPAN_FACTOR = PARTRACE_MAY_READ_SPAN / PARTRACE_MAY_READ,
};

struct covered {
  uint8_t *map;       // denies all else
  uint32_t countdown; // of repeated accesses, until the next look at a whole line
  uint32_t interval;
  uint32_t count;
  uint32_t *lines;
};

void covered_init(struct covered *covered);
void covered_clear(struct covered *covered);
// The memory has lost its past.
void covered_remove(struct covered *covered, uintptr_t address, size_t size);

static inline uint8_t *covered_byte(const struct covered *covered, uint32_t line) {
  return &covered->map[line % PARTRACE_MAP_LINES];
}

static inline void covered_set_span(const struct covered *covered, uint32_t line) {
  uint8_t own = *covered_byte(covered, line) & (COVERED_READ | COVERED_WRITTEN);
  if (own)
    *covered_byte(covered, line) = own | (own & *covered_byte(covered, line + 1)) * COVERED_SPAN_FACTOR;
}

static inline bool covered_has(const struct covered *covered, uintptr_t address, bool is_written) {
  return *covered_byte(covered, segment_line(address)) & (is_written ? COVERED_WRITTEN : COVERED_READ);
}

// The end of an epoch does not undo this.
static inline void covered_open(const struct covered *covered, uintptr_t address, bool is_written) {
  uint32_t line = segment_line(address);
  *covered_byte(covered, line) |= is_written ? COVERED_READ | COVERED_WRITTEN : COVERED_READ;
  covered_set_span(covered, line);
  covered_set_span(covered, line - 1);
}

static inline void covered_add(struct covered *covered, uintptr_t address, bool is_written) {
  if (covered->count == MOST_COVERED_LINES)
    covered_clear(covered);
  if (!covered_has(covered, address, false))
    covered->lines[covered->count++] = segment_line(address);
  covered_open(covered, address, is_written);
}

#endif
