#include "runtime/races/checker.h"

#include "runtime/races/doubts.h"
#include "runtime/races/iterations.h"
#include "runtime/races/store.h"
#include "runtime/races/witness.h"

#include <string.h>

// Beyond so many slots, a lane keeps few idle ones. Every clock has room for all.
enum { PLENTY_OF_SLOTS = 512, FEW_IDLE_SLOTS = 4 };

RUNTIME_TLS struct checker *checker_self;
struct checker *_Atomic checkers[LOG_MAX_LANES];
uint16_t checker_lane_of_slot[MOST_SLOTS];

static _Atomic uint32_t slot_count;

struct checker *checker_of_lane(uint32_t lane) {
  if (!checkers[lane]) {
    struct checker *checker = store_map(sizeof *checker);
    checker->lane = lane;
    covered_init(&checker->covered);
    checkers[lane] = checker;
  }
  return checkers[lane];
}

void checker_advance(struct checker *self) {
  doubts_end_epoch(self);
  if (++self->epoch == UINT32_MAX)
    report_failure("a thread has synchronised more than 4 billion times");
  repeats_forget(&self->repeats);
  self->checked_lines = 0;
  self->flags = self->scope->work.flags | (self->scope->knows_thread ? RACE_KNOWS_THREAD : 0) |
                (self->is_combining ? RACE_COMBINES : 0);
  self->is_wanted = report->wants_stacks && witness_wants_epoch(self);
  if (self->is_wanted || !report->wants_stacks)
    covered_clear(&self->covered);
  self->is_diverted = self->is_muted || report->wants_stacks;
}

void checker_publish(const struct checker *self, struct vector_clock *clock) {
  vector_clock_join(clock, &self->strand->clock);
  vector_clock_raise(clock, self->strand->slot, self->epoch);
}

void checker_release(struct checker *self, struct vector_clock *clock) {
  checker_publish(self, clock);
  checker_advance(self);
}

void checker_acquire(struct checker *self, const struct vector_clock *clock) {
  vector_clock_join(&self->strand->clock, clock);
}

static struct idle_slot take_idle(struct checker *self, uint32_t index) {
  struct idle_slot taken = self->idle[index];
  memmove(&self->idle[index], &self->idle[index + 1], (--self->idle_count - index) * sizeof taken);
  return taken;
}

// A strand may continue the slot of one that happens before it. Continuing any other only hides races.
static struct idle_slot choose_slot(struct checker *self, const struct vector_clock *birth) {
  for (uint32_t index = self->idle_count; index-- > 0;)
    if (vector_clock_get(birth, self->idle[index].slot) >= self->idle[index].last_epoch)
      return take_idle(self, index);
  if (self->idle_count >= (slot_count < PLENTY_OF_SLOTS ? IDLE_SLOTS : FEW_IDLE_SLOTS))
    return take_idle(self, 0);
  uint32_t slot = slot_count++;
  if (slot >= MOST_SLOTS)
    report_failure("more than 65535 threads and tasks are running at once");
  checker_lane_of_slot[slot] = (uint16_t)self->lane;
  return (struct idle_slot){slot, 0};
}

static struct strand *begin_strand(struct checker *self, struct vector_clock *birth) {
  struct idle_slot chosen = choose_slot(self, birth);
  struct strand *strand = store_allocate(sizeof *strand);
  strand->slot = chosen.slot;
  strand->clock = *birth;
  strand->has_had_input = self->strand && self->strand->has_had_input;
  *birth = (struct vector_clock){0};
  vector_clock_raise(&strand->clock, chosen.slot, chosen.last_epoch);
  return strand;
}

// Its last epoch is the one that it has just published.
static void end_strand(struct checker *self, struct strand *strand) {
  if (self->idle_count == IDLE_SLOTS)
    take_idle(self, 0);
  self->idle[self->idle_count++] = (struct idle_slot){strand->slot, self->epoch};
  vector_clock_free(&strand->clock);
  vector_clock_free(&strand->reduced);
  vector_clock_free(&strand->fenced);
  vector_clock_free(&strand->relaxed);
  store_free(strand, sizeof *strand);
}

void checker_push(struct checker *self, struct scope scope, struct vector_clock *birth) {
  scope.outer = self->scope;
  scope.strand = self->strand = birth ? begin_strand(self, birth) : self->strand;
  self->scope = store_allocate(sizeof scope);
  *self->scope = scope;
  checker_advance(self);
}

void checker_pop(struct checker *self) {
  struct scope *scope = self->scope;
  self->scope = scope->outer;
  self->strand = self->scope ? self->scope->strand : NULL;
  if (scope->strand != self->strand)
    end_strand(self, scope->strand);
  if (scope->family)
    tasks_drop_family(scope->family);
  store_free(scope, sizeof *scope);
  if (self->scope) {
    checker_advance(self);
    iterations_arm(self);
  }
}
