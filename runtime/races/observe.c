// Turns what an observer is shown into exact accesses.
#include "runtime/debug/observer.h"
#include "runtime/races/accesses.h"
#include "runtime/races/iterations.h"

bool observe_is_on;

static _Atomic int reasons;

static void check_range(struct checker *self, const struct partrace_site *site,
                        const struct partrace_range *range) {
  accesses_check(self, &(struct run){site, (uintptr_t)range->address, range->size,
                                     self->flags | (range->is_write ? RACE_WRITES : 0), 1, 0});
}

// The runtime's own checks carry the site of the program's call.
static void check_for_runtime(struct checker *self, const struct partrace_site *site,
                              const struct partrace_range *ranges, size_t count) {
  if (self->expectation == EXPECTS_ATOMIC)
    atomics_access(self, site, ranges,
                   PARTRACE_ORDER_ATOMIC | PARTRACE_ORDER_ACQUIRES | PARTRACE_ORDER_RELEASES |
                       PARTRACE_ORDER_UPDATES);
  else if (self->expectation == EXPECTS_PLAIN && ranges->is_write)
    for (const struct partrace_range *range = ranges; range != ranges + count; range++)
      check_range(self, site, range);
  self->expectation = EXPECTS_PLAIN;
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

static void on_strip(struct thread *thread, uint64_t tick, const struct partrace_strip *strip) {
  (void)thread;
  struct checker *self = checker_self;
  if (!self || !observe_is_on || (self->is_diverted && !self->is_wanted))
    return;
  self->tick = tick;
  strips_check(self, strip);
}

static void on_park(struct thread *thread) { (void)thread; }

static void on_unpark(struct thread *thread) {
  if (!checker_self)
    return;
  checker_self->tick = thread->position;
  if (checker_self->has_noted_load)
    repeats_forget(&checker_self->repeats);
  checker_self->has_noted_load = false;
  accesses_choose_shortcut(checker_self);
  iterations_arm(checker_self);
}

static const uint8_t *own_map(void) {
  return observe_is_on && checker_self ? checker_self->covered.map : thread_open_map;
}

void observe_start(void) {
  static const struct observer race_observer = {.on_access = on_access,
                                                .on_strip = on_strip,
                                                .on_park = on_park,
                                                .own_map = own_map,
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
  __partrace_tls.limit = 0;
}
