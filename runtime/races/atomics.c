// The memory model of C11. Replay shows a load after the store that it reads, and before the next one.
#include "runtime/races/accesses.h"
#include "runtime/races/objects.h"
#include "runtime/races/sections.h"

static void fence(struct checker *self, uint32_t order) {
  if (order & PARTRACE_ORDER_ACQUIRES)
    checker_acquire(self, &self->strand->relaxed);
  if (order & PARTRACE_ORDER_RELEASES)
    checker_release(self, &self->strand->fenced);
}

void races_fence(void) {
  if (checker_self)
    fence(checker_self, PARTRACE_ORDER_ACQUIRES | PARTRACE_ORDER_RELEASES);
}

static bool will_see_check(void) {
  return checker_self && observe_is_on && thread_self && !thread_self->is_parked;
}

void races_expect_atomic(void) {
  if (will_see_check())
    checker_self->expectation = EXPECTS_ATOMIC;
}

void races_expect_stand_in(void) {
  if (will_see_check())
    checker_self->expectation = EXPECTS_STAND_IN;
}

// A release sequence goes on through updates, and through the stores of the thread that began it.
static void write_value(struct checker *self, uintptr_t address, uint32_t order) {
  struct strand *strand = self->strand;
  bool releases = order & PARTRACE_ORDER_RELEASES;
  bool is_update = order & PARTRACE_ORDER_UPDATES;
  if (!releases && !strand->fenced.count && is_update)
    return;
  struct object *object =
      releases || strand->fenced.count ? objects_lock(NULL, address) : objects_lock_if_known(NULL, address);
  if (!object)
    return;
  if (!is_update && object->detail != strand->slot + 1)
    vector_clock_clear(&object->clocks[RELEASED]);
  if (releases || !is_update)
    object->detail = strand->slot + 1;
  if (releases)
    checker_release(self, &object->clocks[RELEASED]);
  else
    vector_clock_join(&object->clocks[RELEASED], &strand->fenced);
  objects_unlock(object);
}

static void read_value(struct checker *self, const struct partrace_range *range, uint32_t order) {
  if (!sections_may_be_scheduled)
    sections_may_be_scheduled = true;
  objects_read_range((uintptr_t)range->address, range->size,
                     order & PARTRACE_ORDER_ACQUIRES ? &self->strand->clock : &self->strand->relaxed);
}

static void load(struct checker *self, const struct partrace_site *site, const struct partrace_range *range,
                 uint32_t order) {
  uintptr_t address = (uintptr_t)range->address;
  read_value(self, range, order);
  accesses_check(self, &(struct run){site, address, range->size, self->flags | RACE_IS_ATOMIC, 1, 0});
  accesses_note_load(self, address, site);
}

static void store(struct checker *self, const struct partrace_site *site, const struct partrace_range *range,
                  uint32_t order) {
  uintptr_t address = (uintptr_t)range->address;
  if (order & PARTRACE_ORDER_UPDATES)
    read_value(self, range, order);
  accesses_check(self,
                 &(struct run){site, address, range->size, self->flags | RACE_IS_ATOMIC | RACE_WRITES, 1, 0});
  write_value(self, address, order);
}

void atomics_load(struct checker *self, const struct partrace_site *site, uintptr_t address) {
  load(self, site, &(struct partrace_range){(const void *)address, site->size, false}, (uint32_t)site->order);
}

void atomics_access(struct checker *self, const struct partrace_site *site,
                    const struct partrace_range *range, uint32_t order) {
  if (order & PARTRACE_ORDER_FENCE) {
    fence(self, order);
    return;
  }
  self->scope->has_claimed |= (order & PARTRACE_ORDER_UPDATES) != 0;
  if (range->is_write)
    store(self, site, range, order);
  else
    load(self, site, range, order);
}
