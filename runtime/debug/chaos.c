#include "runtime/debug/chaos.h"

#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"

#include <stdlib.h>

enum {
  VISIT_BITS = 16,
  NAP = 50 * MICROSECOND,
  LONGEST_SLEEP = 400 * MILLISECOND,
  // After the first two, every other phase is calm, which bounds the slowdown of a long run.
  PHASE = 500 * MILLISECOND,
  // Accesses that a thread looks at: from its start, and then after each call or miss.
  FIRST_ACCESSES = 200 * 1000,
  LATER_ACCESSES = 32,
};

// Drawn from the seed alone, so that a job's ranks agree.
static struct {
  // A first visit is a change point once in `rarity` times, which grows by 1 with so many visited sites.
  uint32_t rarity;
  uint32_t sites_per_rarity;
  uint64_t longest_sleep;
  uint64_t starvation_interval;
  bool starts_in_order; // else threads run in parallel until their first change point
} plan;

static struct standing {
  _Alignas(64) _Atomic int64_t priority;
  _Atomic uint32_t occupant; // the thread's id plus 1, once it has its priority
  _Atomic bool is_ready;     // it waits only for higher threads
} standings[LOG_MAX_LANES];

bool chaos_is_on;
static uint64_t process_seed;
static uint64_t start_time;
static const uint8_t *closed_map;
static _Atomic uint32_t visits[1 << VISIT_BITS];
static _Atomic uint32_t visited_sites;
static _Atomic int64_t lowest_priority;
static _Atomic int64_t highest_priority = UINT32_MAX;

static RUNTIME_TLS uint64_t random_state;
static RUNTIME_TLS uint32_t accesses_left;
static RUNTIME_TLS uint64_t sleep_time;
// Such a thread has no change points. Delays of all threads would often cancel out.
static RUNTIME_TLS bool is_spared;

// SplitMix64.
static uint64_t draw(uint64_t *state) {
  uint64_t value = *state += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

uint32_t chaos_pick(uint32_t count) { return (uint32_t)(draw(&random_state) % count); }

void chaos_start(const char *seed, uint32_t rank) {
  uint64_t state = strtoull(seed, NULL, 10);
  plan.rarity = 1 + draw(&state) % 4;
  plan.sites_per_rarity = 4U << draw(&state) % 6;
  plan.longest_sleep = (uint64_t)LONGEST_SLEEP >> draw(&state) % 5;
  plan.starvation_interval = (uint64_t)4 * MILLISECOND << draw(&state) % 6;
  plan.starts_in_order = draw(&state) % 2;
  process_seed = draw(&state) ^ (uint64_t)rank << 32;
  start_time = os_now();
  closed_map = os_may_reserve(PARTRACE_MAP_LINES) ? os_map(PARTRACE_MAP_SIZE) : NULL;
  chaos_is_on = true;
}

static void enrol(const struct thread *self) {
  random_state = process_seed ^ self->id;
  random_state = draw(&random_state);
  accesses_left = FIRST_ACCESSES;
  is_spared = chaos_pick(2);
  standings[self->lane].priority = plan.starts_in_order ? chaos_pick(UINT32_MAX) : 0;
  standings[self->lane].occupant = self->id + 1;
}

static bool is_calm(void) {
  uint64_t phase = (clock_now() - start_time) / PHASE;
  return phase >= 2 && phase % 2 == 0;
}

// Whether a higher thread can run. `*progress` changes whenever one makes a step.
static bool is_outranked(const struct thread *self, uint64_t *progress) {
  int64_t own = standings[self->lane].priority;
  bool can_run = false;
  *progress = 0;
  for (uint32_t index = 0; index < lanes_count(); index++) {
    const struct thread *other = lanes_at(index);
    if (standings[index].priority <= own || !other->is_occupied || standings[index].occupant != other->id + 1)
      continue;
    can_run |= !other->is_parked || standings[index].is_ready;
    *progress += position_of(other);
  }
  return can_run;
}

static bool is_change_point(uintptr_t place) {
  uint64_t visit = ++visits[place * 0x9e3779b97f4a7c15 >> (64 - VISIT_BITS)];
  if (visit == 1)
    visited_sites++;
  uint64_t rarity = plan.rarity + visited_sites / plan.sites_per_rarity;
  return visit && draw(&random_state) % (visit * rarity) == 0;
}

static void choose_map(struct thread *self, bool may_look) {
  bool is_looked_at_access = self->map_in_use == closed_map && !self->is_parked;
  if (is_looked_at_access)
    accesses_left -= accesses_left > 0;
  else if (accesses_left < LATER_ACCESSES)
    accesses_left = LATER_ACCESSES;
  if (!thread_is_alone && closed_map)
    thread_use_map(self, may_look && accesses_left ? closed_map : self->map);
}

bool chaos_visit(struct thread *self, uintptr_t place) {
  if (mode_get() != MODE_RECORD)
    return false;
  if (standings[self->lane].occupant != self->id + 1)
    enrol(self);
  bool may_disturb = !is_calm();
  choose_map(self, may_disturb);
  uint64_t progress = 0;
  if (!may_disturb || is_spared || !is_change_point(place))
    return may_disturb && is_outranked(self, &progress);
  standings[self->lane].priority = --lowest_priority;
  sleep_time = chaos_pick(4) ? plan.longest_sleep >> chaos_pick(3) : 0;
  return true;
}

// A parked thread may be in a short call, or just woken, so the higher ones must rest for a whole nap.
void chaos_wait(struct thread *self) {
  struct standing *own = &standings[self->lane];
  if (sleep_time)
    os_sleep(sleep_time);
  sleep_time = 0;
  own->is_ready = true;
  uint64_t deadline = os_now() + plan.starvation_interval;
  uint64_t before = 0;
  uint64_t after = 0;
  for (bool is_quiet = false; !is_quiet && !self->has_deferred_signals && mode_get() == MODE_RECORD;) {
    is_quiet = !is_outranked(self, &before);
    os_sleep(NAP);
    is_quiet = !is_outranked(self, &after) && is_quiet && before == after;
    if (!is_quiet && os_now() > deadline) {
      own->priority = ++highest_priority;
      break;
    }
  }
  own->is_ready = false;
}

void chaos_await_rivals(void) {
  static _Atomic uint64_t choices;
  if (!is_calm() && draw(&random_state) % (++choices + 3) < 3)
    os_sleep(LONGEST_SLEEP);
}
