// This file leaves the vector registers alone.
#include "runtime/races/iterations.h"

#include "runtime/os/vectors.h"

// Ticks for which each thread follows a loop, over all its runs. Other threads ask for a poll with 0.
enum { LOOP_BUDGET = 1 << 15, EVERY_TICK = 1 };

static uint32_t *ticks_spent(struct checker *self) {
  return &self->loop_ticks[(uintptr_t)self->scope->work.site % LOOP_BUDGETS];
}

static void swap_limit(uint64_t expected, uint64_t limit) {
  __atomic_compare_exchange_n(&__partrace_tls.limit, &expected, limit, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
}

void iterations_arm(struct checker *self) {
  uint64_t limit = __partrace_tls.limit;
  if (!self->scope->work.last_tick || limit <= EVERY_TICK)
    return;
  self->limit = limit;
  swap_limit(limit, EVERY_TICK);
}

void iterations_follow(struct checker *self) {
  struct work *work = &self->scope->work;
  if (*ticks_spent(self) >= LOOP_BUDGET)
    return;
  work->first_tick = __partrace_tls.mark;
  work->last_tick = work->first_tick + LOOP_BUDGET - *ticks_spent(self);
  work->flags |= RACE_ITERATES;
  iterations_arm(self);
}

static void stop_at(struct checker *self, uint64_t tick) {
  struct work *work = &self->scope->work;
  if (work->last_tick)
    *ticks_spent(self) += (uint32_t)((tick < work->last_tick ? tick : work->last_tick) - work->first_tick);
  work->last_tick = 0;
  work->flags &= ~RACE_ITERATES;
}

void iterations_stop(struct checker *self) { stop_at(self, __partrace_tls.mark); }

static void advance(void *self) { checker_advance(self); }

bool iterations_poll(uint64_t tick, bool begins_iteration) {
  struct checker *self = checker_self;
  if (!self)
    return false;
  struct work *work = &self->scope->work;
  if (work->last_tick && tick >= work->last_tick) {
    stop_at(self, tick);
    vectors_keep_during(advance, self);
  } else if (work->last_tick && begins_iteration && self->scope->kind != RACE_IN_TASK) {
    vectors_keep_during(advance, self);
    work->first_epoch = self->epoch;
  }
  if (__partrace_tls.limit != EVERY_TICK || tick >= self->limit)
    return false;
  if (!work->last_tick)
    swap_limit(EVERY_TICK, self->limit);
  return true;
}
