// Turns what an observer is shown into exact accesses.
#include "runtime/debug/observer.h"
#include "runtime/log/definitions.h"
#include "runtime/races/accesses.h"
#include "runtime/races/iterations.h"
#include "runtime/races/store.h"

bool observe_is_on;

static const uint8_t *closed_map;
static struct observer race_observer;
static _Atomic int reasons;

static void check_range(struct checker *self, const struct partrace_site *site,
                        const struct partrace_range *range) {
  accesses_check(self, &(struct run){site, (uintptr_t)range->address, range->size,
                                     self->flags | (range->is_write ? RACE_WRITES : 0), 1, 0});
}

// The runtime's own checks carry the site of the program's call.
static void check_for_runtime(struct checker *self, const struct partrace_site *site,
                              const struct partrace_range *ranges, size_t count) {
  if (self->expects_atomic)
    atomics_access(self, site, ranges,
                   PARTRACE_ORDER_ATOMIC | PARTRACE_ORDER_ACQUIRES | PARTRACE_ORDER_RELEASES |
                       PARTRACE_ORDER_UPDATES);
  else if (ranges->is_write)
    for (const struct partrace_range *range = ranges; range != ranges + count; range++)
      check_range(self, site, range);
  self->expects_atomic = false;
}

static void on_access(struct thread *thread, uint64_t tick, const struct partrace_site *site,
                      const struct partrace_range *ranges, size_t count) {
  (void)thread;
  struct checker *self = checker_self;
  if (!self || !observe_is_on || !count || (site && site->is_inexact && site->kind <= PARTRACE_SITE_WRITE))
    return;
  self->tick = tick;
  if (!site || site->kind > PARTRACE_SITE_GROUP)
    check_for_runtime(self, site, ranges, count);
  else if (site->kind <= PARTRACE_SITE_WRITE)
    accesses_check_site(self, (uintptr_t)ranges->address, site);
  else
    for (const struct partrace_range *range = ranges; range != ranges + count; range++)
      if (site->order)
        atomics_access(self, site, range, (uint32_t)site->order);
      else if (!site->is_inexact)
        check_range(self, site, range);
}

static bool are_copies(const struct partrace_site *first, const struct partrace_site *second) {
  return first->line == second->line && first->column == second->column && first->kind == second->kind &&
         first->size == second->size && first->is_inexact == second->is_inexact &&
         site_reference(&first->inlined_at) == site_reference(&second->inlined_at);
}

// An unrolled loop has copies of an access that together leave no gap. They count as one, at the first. For
// the others, this gives no run.
static struct run describe_member(const struct partrace_site *area, const struct partrace_site *member,
                                  size_t repeats) {
  size_t period = (size_t)area->period;
  struct run run = {member, (size_t)member->offset, member->size, 0, repeats, period};
  const struct partrace_site *lowest = member;
  for (const struct partrace_site *other = area + 1; period > run.size && other <= area + area->size; other++)
    if (other->offset < lowest->offset && are_copies(other, member))
      lowest = other;
  uint64_t parts = 0;
  size_t copies = period > run.size && period % run.size == 0 ? period / run.size : 0;
  for (const struct partrace_site *other = area + 1; copies && copies < 64 && other <= area + area->size;
       other++) {
    size_t distance = (size_t)(other->offset - lowest->offset);
    if (are_copies(other, member))
      parts |= distance % run.size == 0 && distance < period ? 1ULL << distance / run.size : 1ULL << 63;
  }
  if (parts && parts == (1ULL << copies) - 1)
    return (struct run){member, run.address, repeats * period, 0, member == lowest, 0};
  if (period && period <= run.size)
    return (struct run){member, run.address, (repeats - 1) * period + run.size, 0, 1, 0};
  return run;
}

// One strip holds many iterations, which cannot be told apart.
static void check_area(struct checker *self, const struct partrace_site *site,
                       const struct partrace_area *area, enum partrace_site_kind kind) {
  size_t width = 0;
  for (const struct partrace_site *member = site + 1; member <= site + site->size; member++)
    if ((size_t)member->offset + member->size > width)
      width = (size_t)member->offset + member->size;
  size_t repeats = site->period ? (area->first_row.size - width) / (size_t)site->period + 1 : 1;
  for (const struct partrace_site *member = site + 1; member <= site + site->size; member++) {
    if (member->kind != kind || member->is_inexact)
      continue;
    struct run run = describe_member(site, member, repeats);
    run.address += (uintptr_t)area->first_row.address;
    run.flags = (self->flags & ~RACE_ITERATES) | (kind == PARTRACE_SITE_WRITE ? RACE_WRITES : 0);
    for (uint64_t row = 0; run.count && row < area->rows; row++) {
      run.address += row ? (uintptr_t)area->stride : 0;
      accesses_check(self, &run);
    }
  }
}

static void check_areas(struct checker *self, const struct partrace_strip *strip,
                        enum partrace_site_kind kind) {
  const struct partrace_site *site = strip->site + 1;
  for (const struct partrace_area *area = strip->areas; area != strip->areas + strip->site->size; area++) {
    if (area->first_row.size)
      check_area(self, site, area, kind);
    site += 1 + site->size;
  }
}

// Writes come first, since a read of the same bytes then changes nothing.
static void on_strip(struct thread *thread, uint64_t tick, const struct partrace_strip *strip) {
  (void)thread;
  struct checker *self = checker_self;
  if (!self || !observe_is_on || (self->is_diverted && !self->is_wanted))
    return;
  self->tick = tick;
  check_areas(self, strip, PARTRACE_SITE_WRITE);
  check_areas(self, strip, PARTRACE_SITE_READ);
}

static void on_park(struct thread *thread) { (void)thread; }

static void on_unpark(struct thread *thread) {
  if (!checker_self)
    return;
  checker_self->tick = thread->position;
  iterations_arm(checker_self);
}

void observe_start(void) {
  closed_map = store_map(PARTRACE_MAP_LINES);
  race_observer = (struct observer){.map = thread_open_map,
                                    .on_access = on_access,
                                    .on_strip = on_strip,
                                    .on_park = on_park,
                                    .on_unpark = on_unpark,
                                    .on_quick_access = accesses_check_quickly,
                                    .on_quick_poll = iterations_poll};
  observer = &race_observer;
}

// The count reaches or leaves 0 only while one thread runs, which takes the map at its next poll.
void observe_add_reason(int change) {
  int before = atomic_fetch_add(&reasons, change);
  if (before && before + change)
    return;
  observe_is_on = before + change;
  race_observer.map = observe_is_on ? closed_map : thread_open_map;
  __partrace_tls.limit = 0;
}
