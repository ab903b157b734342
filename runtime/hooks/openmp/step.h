// How OpenMP's shared state replays. It changes only behind turnstiles, which threads pass in a recorded
// order, so the same code computes the same state in replay. Only a recording waits for a condition; a replay
// waits for the edges of the step that found it true. All of this also works on a thread that is not
// recorded.
#ifndef PARTRACE_HOOKS_OPENMP_STEP_H
#define PARTRACE_HOOKS_OPENMP_STEP_H

#include "runtime/hooks/hook.h"

struct step {
  struct hook hook;
  bool is_logged;
};

void step_enter(struct step *step, enum call_id call, const void *object, uint64_t argument);
void step_leave(struct step *step);
static inline bool step_is_replayed(const struct step *step) { return step->is_logged && hook_replaying(); }

// Logs `begin`, unless that is done. Replay may leave it out if no detail follows.
void step_begin(struct step *step);
// Logs the end and returns the recorded result. step_finish also leaves.
int64_t step_end(struct step *step, int64_t result);
int64_t step_finish(struct step *step, int64_t result);
// Finishes with result 0, after the step that passed `turn` on.
void step_finish_after(struct step *step, struct turn turn);
// A whole step that waits for nothing.
void step_note(enum call_id call, uint64_t argument);

// Sleeps while the word keeps its value, or less long. Signal handlers run here, so the step must have begun.
void step_sleep(struct step *step, _Atomic uint32_t *word, uint32_t value);

// A number for a region or a task, which replay repeats. It becomes the step's argument.
uint64_t step_take_number(struct step *step);

struct turnstile {
  struct lock lock;
  struct turn turn;
};

// Between these two the caller has the turnstile's state to itself. The second logs the step's end.
void turnstile_enter(struct step *step, struct turnstile *turnstile);
void turnstile_leave(struct step *step, struct turnstile *turnstile, int64_t result);
// The same for the `begin` of a step; turnstile_pass is the second half.
void turnstile_enter_at_begin(struct step *step, struct turnstile *turnstile);
// The parts of turnstile_leave after step_end.
void turnstile_pass(struct step *step, struct turnstile *turnstile);
static inline void turnstile_unlock(struct turnstile *turnstile) { lock_release(&turnstile->lock); }
// For a caller that has taken the turnstile's lock by itself.
void turnstile_follow(struct step *step, struct turnstile *turnstile);

// Where waiting threads sleep. Whoever makes a condition true rings afterwards.
struct bell {
  _Atomic uint32_t rings;
  _Atomic bool has_sleepers;
};

void bell_ring(struct bell *bell);
// Begins the step if it has to wait. Does nothing in replay.
void bell_await(struct step *step, struct bell *bell, bool (*is_ready)(void *context), void *context);

// How long threads spin before they sleep, which they hardly do once they outnumber the processors.
void bell_configure(int processors, uint64_t spin_time);
void bell_count_threads(int change);

#endif
