// The accesses of a loop's strip, which abi.h describes by areas.
#include "runtime/log/definitions.h"
#include "runtime/races/accesses.h"

enum { MOST_COPIES = 63 };

static bool are_copies(const struct partrace_site *first, const struct partrace_site *second) {
  return first->line == second->line && first->column == second->column && first->kind == second->kind &&
         first->size == second->size && first->is_inexact == second->is_inexact &&
         site_reference(&first->inlined_at) == site_reference(&second->inlined_at);
}

// An unrolled loop has copies of an access, which together may leave no gap. Returns the lowest of such
// copies.
static const struct partrace_site *find_gapless_start(const struct partrace_site *area,
                                                      const struct partrace_site *member) {
  size_t period = (size_t)area->period;
  if (period <= member->size)
    return member;
  if (period % member->size || period / member->size > MOST_COPIES)
    return NULL;
  const struct partrace_site *lowest = NULL;
  for (const struct partrace_site *other = area + 1; other <= area + area->size; other++)
    if (are_copies(other, member) && (!lowest || other->offset < lowest->offset))
      lowest = other;
  uint64_t parts = 0;
  for (const struct partrace_site *other = area + 1; lowest && other <= area + area->size; other++) {
    size_t distance = (size_t)(other->offset - lowest->offset);
    if (are_copies(other, member))
      parts |=
          1ULL << (distance % member->size == 0 && distance < period ? distance / member->size : MOST_COPIES);
  }
  return parts == (1ULL << period / member->size) - 1 ? lowest : NULL;
}

// Writes come first, since a read of the same bytes then changes nothing.
static void make_plan(struct area_plan *plan, const struct partrace_site *area) {
  plan->area = area;
  plan->width = plan->count = 0;
  for (int kind = PARTRACE_SITE_WRITE; kind >= PARTRACE_SITE_READ; kind--)
    for (const struct partrace_site *member = area + 1; member <= area + area->size; member++) {
      if ((uint32_t)member->offset + member->size > plan->width)
        plan->width = (uint32_t)member->offset + member->size;
      if (member->kind != kind || member->is_inexact)
        continue;
      const struct partrace_site *start = find_gapless_start(area, member);
      if (!start || start == member)
        plan->runs[plan->count++] = (struct planned_run){(uint8_t)(member - area), start != NULL};
    }
}

// One strip holds many iterations, which cannot be told apart.
static void check_area(struct checker *self, const struct partrace_site *site,
                       const struct partrace_area *area) {
  struct area_plan *plan = &self->area_plans[(uintptr_t)site % AREA_PLANS];
  if (plan->area != site)
    make_plan(plan, site);
  uint32_t period = (uint32_t)site->period;
  uint32_t reach = area->first_row.size - plan->width; // from the first repeat to the last
  for (const struct planned_run *planned = plan->runs; planned != plan->runs + plan->count; planned++) {
    const struct partrace_site *member = site + planned->member;
    struct run run = {member,
                      (uintptr_t)area->first_row.address + (size_t)member->offset,
                      member->size,
                      (self->flags & ~RACE_ITERATES) |
                          (member->kind == PARTRACE_SITE_WRITE ? RACE_WRITES : 0),
                      1,
                      0};
    if (planned->is_gapless) {
      run.size = reach + (period > member->size ? period : member->size);
    } else {
      run.count = reach / period + 1;
      run.period = period;
    }
    for (uint64_t row = 0; row < area->rows; row++) {
      run.address += row ? (uintptr_t)area->stride : 0;
      accesses_check(self, &run);
    }
  }
}

void strips_check(struct checker *self, const struct partrace_strip *strip) {
  const struct partrace_site *site = strip->site + 1;
  for (const struct partrace_area *area = strip->areas; area != strip->areas + strip->site->size; area++) {
    if (area->first_row.size)
      check_area(self, site, area);
    site += 1 + site->size;
  }
}
