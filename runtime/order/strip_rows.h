// The ranges that a strip needs. This uses general registers alone.
#ifndef PARTRACE_ORDER_STRIP_ROWS_H
#define PARTRACE_ORDER_STRIP_ROWS_H

#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>

// Makes one range of an area's rows, if they leave little between them. The rows are not empty.
static inline bool strip_join_rows(const struct partrace_area *area, struct partrace_range *range) {
  enum { WIDEST_GAP = 3 * PARTRACE_LINE_SIZE };
  uint64_t step = area->stride < 0 ? -(uint64_t)area->stride : (uint64_t)area->stride;
  uint64_t reach = step * (area->rows - 1);
  if (step > range->size + WIDEST_GAP || reach + range->size > PARTRACE_GROUP_RANGE_SIZE)
    return false;
  range->address = (const void *)((uintptr_t)range->address - (area->stride < 0 ? reach : 0));
  range->size += (uint32_t)reach;
  return true;
}

// Returns the number of ranges, which is at most PARTRACE_STRIP_ROWS.
static inline size_t strip_list_rows(const struct partrace_strip *strip, struct partrace_range *ranges) {
  struct partrace_range *next = ranges;
  for (const struct partrace_area *area = strip->areas; area != strip->areas + strip->site->size; area++) {
    struct partrace_range row = area->first_row;
    uint64_t rows = row.size ? area->rows : 0;
    if (rows > 1 && strip_join_rows(area, &row))
      rows = 1;
    for (uint64_t i = 0; i < rows; i++) {
      *next = row;
      next++->address = (const void *)((uintptr_t)row.address + (i ? i * (uint64_t)area->stride : 0));
    }
  }
  return (size_t)(next - ranges);
}

#endif
