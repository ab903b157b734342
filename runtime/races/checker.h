// What the race check knows about one lane.
//
// A strand is a thread or a deferred task, and has a slot in vector clocks. Slots belong to a lane for good,
// and take their epochs from its one counter. So a lane and an epoch name the same moment in every replay.
#ifndef PARTRACE_RACES_CHECKER_H
#define PARTRACE_RACES_CHECKER_H

#include "runtime/debug/repeats.h"
#include "runtime/log/calls.h"
#include "runtime/log/race_report.h"
#include "runtime/races/covered.h"
#include "runtime/races/races.h"
#include "runtime/races/states.h"
#include "runtime/races/vector_clock.h"

enum {
  MOST_SLOTS = UINT16_MAX,
  IDLE_SLOTS = 64,
  HELD_LOCKS = 64,
  LOOP_BUDGETS = 251,
  MEMO_BITS = 11,
  RECENT_BITS = 11,
  AREA_PLANS = 61
};

struct strand {
  uint32_t slot;
  // Its own entry is only what synchronisation has told it, since its pieces of work may race too.
  struct vector_clock clock;
  struct vector_clock reduced; // through reductions, whose lock is the runtime's choice
  struct vector_clock fenced;  // at its last release fence
  struct vector_clock relaxed; // what an acquire fence would bring
  bool has_had_input;          // from a descriptor or a signal
};

// A piece of work that another thread could have taken.
struct work {
  enum race_work kind;
  const struct partrace_site *site;
  uint8_t flags;        // of its accesses
  uint32_t first_epoch; // also of the code after such a piece
  uint32_t loop_epoch;  // the first of its loop
  uint64_t first_tick;
  uint64_t last_tick; // up to which its iterations are told apart; 0 if they are not
};

// A thread's own code, an implicit task or an explicit one.
struct scope {
  struct scope *outer;
  struct strand *strand;
  struct family *family; // its child tasks; null until it has one
  enum race_work kind;
  const struct partrace_site *site;
  uintptr_t frame;
  int league_member;
  bool has_team; // of several threads
  bool may_have_rivals;
  bool is_parallel; // it or an outer region has several threads
  bool knows_thread;
  bool has_claimed; // under a lock or with an atomic update, it may have taken data for itself
  struct work work;
};

struct held_lock {
  const void *address;
  const struct partrace_site *site;
  enum call_id call;
};

// What an access has done to a state in this epoch, and will do again.
struct memo {
  uint64_t access;
  uint64_t state_and_epoch;
  uint32_t result;
};

// The runs into which the members of a strip's area fall.
struct area_plan {
  const struct partrace_site *area;
  uint32_t width; // of the members' bytes
  uint32_t count;
  struct planned_run {
    uint8_t member;
    bool is_gapless;
  } runs[UINT8_MAX];
};

struct checker {
  uint32_t epoch;
  uint8_t flags;    // of its accesses
  bool is_diverted; // accesses do not go to the shadow
  bool is_muted;
  bool is_combining;
  bool is_wanted; // the report asks for an access of this epoch
  enum { EXPECTS_PLAIN, EXPECTS_ATOMIC, EXPECTS_STAND_IN } expectation; // of the runtime's next check
  bool expects_worker;
  bool is_worker;
  bool has_noted_load; // among its repeats
  bool has_known_thread;
  bool has_doubted;        // in its latest step from one state to another
  bool may_overtake;       // the earlier plain sections of its lock
  uint16_t token;          // of the loan that it makes, or of its plain section
  uintptr_t plain_section; // its lock; see sections.h
  uint32_t lane;
  // It holds the numbers of states. Beside `flags`, its stores would stall the wider loads of that.
  _Atomic bool is_busy;
  uint32_t thread;
  uintptr_t lowest_stack; // below which its stack has no shadow
  size_t checked_lines;   // in this epoch, until it widens
  struct covered covered;
  struct strand *strand;
  struct scope *scope;
  uint64_t tick;  // of its latest access that was not checked quickly
  uint64_t limit; // for polls, while it makes every tick poll
  uint64_t barrier_generation;
  struct record simd_access;
  struct state_cursors cursors;

  struct vector_clock birth;
  struct vector_clock death;
  struct race_moment creation;

  uint32_t idle_count;
  struct idle_slot {
    uint32_t slot;
    uint32_t last_epoch;
  } idle[IDLE_SLOTS]; // the oldest first
  uint32_t held_count;
  struct held_lock held[HELD_LOCKS];
  uint32_t loop_ticks[LOOP_BUDGETS];
  struct recent_state {
    uint32_t hash; // spares a look at a state that has left the cache
    uint32_t number;
  } recent_states[1 << RECENT_BITS]; // by hash, so that equal ones are shared
  struct memo memos[1 << MEMO_BITS];
  struct area_plan area_plans[AREA_PLANS];
  struct repeats repeats;
};

// Null on a thread that is not checked.
extern RUNTIME_DATA RUNTIME_TLS struct checker *checker_self;
extern RUNTIME_DATA struct checker *_Atomic checkers[LOG_MAX_LANES];
extern RUNTIME_DATA uint16_t checker_lane_of_slot[MOST_SLOTS];

struct checker *checker_of_lane(uint32_t lane);

// Begins an epoch, and derives `flags` and `is_diverted` anew.
void checker_advance(struct checker *self);
// All that the running strand has done, and all that happens before it, goes into the clock.
void checker_publish(const struct checker *self, struct vector_clock *clock);
// The same, and begins an epoch.
void checker_release(struct checker *self, struct vector_clock *clock);
void checker_acquire(struct checker *self, const struct vector_clock *clock);

// The new scope runs in a strand of its own if `birth` is given, which it takes over.
void checker_push(struct checker *self, struct scope scope, struct vector_clock *birth);
void checker_pop(struct checker *self);

static inline void checker_note_stack(struct checker *self) {
  uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  if (frame < self->lowest_stack)
    self->lowest_stack = frame;
}

// observe.c. Accesses are watched only while something could race with them.
void observe_start(void);
void observe_add_reason(int change);
extern RUNTIME_DATA bool observe_is_on;

// strips.c.
void strips_check(struct checker *self, const struct partrace_strip *strip);
// tasks.c.
void tasks_drop_family(struct family *family);
// calls.c. For each slot, the last epoch before any thread wrote to a descriptor or sent a signal.
extern RUNTIME_DATA volatile uint32_t calls_output_epochs[MOST_SLOTS];
// atomics.c. `order` has the bits of `enum partrace_order`.
void atomics_access(struct checker *self, const struct partrace_site *site,
                    const struct partrace_range *range, uint32_t order);
// The same for a load that is no fence. It leaves the vector registers alone.
void atomics_load(struct checker *self, const struct partrace_site *site, uintptr_t address);

#endif
