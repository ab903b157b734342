// Which source line of a check writes some bytes. A check may stand for many accesses, with gaps between
// them; runtime/abi.h says how its sites tell them apart.
#ifndef PARTRACE_DEBUG_WRITES_H
#define PARTRACE_DEBUG_WRITES_H

#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>

struct write_search {
  uintptr_t address;
  uint64_t size;
  bool is_found;
  const struct partrace_site *site; // the last one that was found; null if it is unknown
};

void writes_search_ranges(struct write_search *search, const struct partrace_site *site,
                          const struct partrace_range *ranges, size_t count);
void writes_search_strip(struct write_search *search, const struct partrace_strip *strip);

#endif
