#include "runtime/debug/writes.h"

// `count` writes of `size` bytes, each `period` after the one before.
static void search_run(struct write_search *search, const struct partrace_site *site, uintptr_t start,
                       uint64_t size, uint64_t period, uint64_t count) {
  uintptr_t last_byte = search->address + search->size - 1;
  if (!size || start > last_byte)
    return;
  uint64_t nearest = period ? (last_byte - start) / period : 0;
  if (start + (nearest < count ? nearest : count - 1) * period + size > search->address) {
    search->is_found = true;
    search->site = site;
  }
}

static void search_members(struct write_search *search, const struct partrace_site *members, size_t count,
                           const struct partrace_range *row, uint64_t period) {
  uint64_t width = 0;
  for (const struct partrace_site *member = members; member != members + count; member++)
    if ((uint64_t)member->offset + member->size > width)
      width = (uint64_t)member->offset + member->size;
  uint64_t repeats = period ? (row->size - width) / period + 1 : 1;
  for (const struct partrace_site *member = members; member != members + count; member++)
    if (member->kind == PARTRACE_SITE_WRITE)
      search_run(search, member, (uintptr_t)row->address + (uint64_t)member->offset, member->size, period,
                 repeats);
}

void writes_search_ranges(struct write_search *search, const struct partrace_site *site,
                          const struct partrace_range *ranges, size_t count) {
  bool has_members = site && site->kind == PARTRACE_SITE_WRITE && site->members;
  for (const struct partrace_range *range = ranges; range != ranges + count; range++)
    if (has_members)
      search_members(search, site + 1, (size_t)site->members, range, 0);
    else if (range->is_write)
      search_run(search, site, (uintptr_t)range->address, range->size, 0, 1);
}

void writes_search_strip(struct write_search *search, const struct partrace_strip *strip) {
  const struct partrace_site *site = strip->site + 1;
  for (const struct partrace_area *area = strip->areas; area != strip->areas + strip->site->size; area++) {
    struct partrace_range row = area->first_row;
    for (uint64_t i = 0; i < area->rows && row.size && row.is_write; i++) {
      if (i)
        row.address = (const char *)row.address + area->stride;
      search_members(search, site + 1, site->size, &row, (uint64_t)site->period);
    }
    site += 1 + site->size;
  }
}
