#include "runtime/races/covered.h"

#include "runtime/os/segment.h"
#include "runtime/races/store.h"

enum {
  READ = PARTRACE_MAY_READ << PARTRACE_PLAIN_SHIFT,
  WRITTEN = PARTRACE_MAY_WRITE << PARTRACE_PLAIN_SHIFT,
  SPAN_FACTOR = PARTRACE_MAY_READ_SPAN / PARTRACE_MAY_READ,
};

void covered_init(struct covered *covered) {
  *covered = (struct covered){.map = store_map(PARTRACE_MAP_SIZE),
                              .lines = store_map(MOST_COVERED_LINES * sizeof *covered->lines)};
}

static uint8_t *byte_of(const struct covered *covered, uint32_t line) {
  return &covered->map[line % PARTRACE_MAP_LINES];
}

static void set_span(const struct covered *covered, uint32_t line) {
  uint8_t own = *byte_of(covered, line) & (READ | WRITTEN);
  if (own)
    *byte_of(covered, line) = own | (own & *byte_of(covered, line + 1)) * SPAN_FACTOR;
}

bool covered_has(const struct covered *covered, uintptr_t address, bool is_written) {
  return *byte_of(covered, segment_line(address)) & (is_written ? WRITTEN : READ);
}

void covered_add(struct covered *covered, uintptr_t address, bool is_written) {
  uint32_t line = segment_line(address);
  if (covered->count == MOST_COVERED_LINES)
    covered_clear(covered);
  covered->lines[covered->count++] = line;
  *byte_of(covered, line) |= is_written ? READ | WRITTEN : READ;
  set_span(covered, line);
  set_span(covered, line - 1);
}

void covered_clear(struct covered *covered) {
  while (covered->count)
    covered->map[covered->lines[--covered->count]] = 0;
}

void covered_remove(struct covered *covered, uintptr_t address, size_t size) {
  size_t count = size / PARTRACE_LINE_SIZE + 2;
  if (count > covered->count) {
    covered_clear(covered);
    return;
  }
  for (uint32_t line = segment_line(address); count--; line++)
    if (*byte_of(covered, line))
      *byte_of(covered, line) = 0;
  set_span(covered, segment_line(address) - 1);
}
