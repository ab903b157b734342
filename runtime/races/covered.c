#include "runtime/races/covered.h"

#include "runtime/races/store.h"

void covered_init(struct covered *covered) {
  *covered = (struct covered){.map = store_map(PARTRACE_MAP_SIZE),
                              .lines = store_map(MOST_COVERED_LINES * sizeof *covered->lines)};
}

void covered_clear(struct covered *covered) {
  for (uint32_t *line = covered->lines, *end = line + covered->count; line != end; line++) {
    covered->map[*line] = 0;
    covered_set_span(covered, *line - 1);
  }
  covered->count = 0;
}

void covered_remove(struct covered *covered, uintptr_t address, size_t size) {
  size_t count = size / PARTRACE_LINE_SIZE + 2;
  if (count > covered->count) {
    covered_clear(covered);
    return;
  }
  for (uint32_t line = segment_line(address); count--; line++)
    if (*covered_byte(covered, line))
      *covered_byte(covered, line) = 0;
  covered_set_span(covered, segment_line(address) - 1);
}
