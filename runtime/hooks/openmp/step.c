#include "runtime/hooks/openmp/step.h"

#include "runtime/order/thread.h"
#include "runtime/signals/signals.h"

#include <linux/futex.h>

enum { PAUSES = 256, PAUSES_PER_YIELD = 64, CROWDED_YIELDS = 32 };

static _Atomic int spare_processors;
static _Atomic uint64_t longest_spin;

void step_enter(struct step *step, enum call_id call, const void *object, uint64_t argument) {
  step->is_logged = hook_enter(&step->hook, call, object, argument);
}

void step_leave(struct step *step) {
  if (step->is_logged)
    hook_leave(&step->hook);
}

void step_begin(struct step *step) {
  if (step->is_logged && !step->hook.begun)
    hook_begin(&step->hook, NULL);
}

int64_t step_end(struct step *step, int64_t result) {
  return step->is_logged ? hook_end(&step->hook, NULL, result) : result;
}

int64_t step_finish(struct step *step, int64_t result) {
  result = step_end(step, result);
  step_leave(step);
  return result;
}

void step_finish_after(struct step *step, struct turn turn) {
  if (!step->is_logged)
    return;
  hook_follow(&step->hook, &turn);
  hook_end(&step->hook, NULL, 0);
  hook_pass(&step->hook, &turn);
  hook_leave(&step->hook);
}

void step_note(enum call_id call, uint64_t argument) {
  struct step step;
  step_enter(&step, call, NULL, argument);
  step_finish(&step, 0);
}

// The wait may last until a handler has run.
static void run_signal_handlers(struct step *step) {
  if (step->is_logged && step->hook.thread->has_deferred_signals)
    signals_deliver_parked(step->hook.thread);
}

// With a timeout, a signal ends the sleep even if its handler restarts calls.
void step_sleep(struct step *step, _Atomic uint32_t *word, uint32_t value) {
  run_signal_handlers(step);
  os_futex_wait(word, value, 60ULL * SECOND);
}

uint64_t step_take_number(struct step *step) {
  static struct {
    _Alignas(PARTRACE_LINE_SIZE) uint64_t count;
  } lanes[LOG_MAX_LANES];
  if (!step->is_logged)
    return 1;
  uint32_t lane = step->hook.thread->lane;
  return step->hook.argument = ++lanes[lane].count * LOG_MAX_LANES + lane;
}

void turnstile_follow(struct step *step, struct turnstile *turnstile) {
  if (step->is_logged)
    hook_follow(&step->hook, &turnstile->turn);
}

void turnstile_enter(struct step *step, struct turnstile *turnstile) {
  if (step_is_replayed(step))
    hook_await(&step->hook);
  lock_acquire(&turnstile->lock);
  turnstile_follow(step, turnstile);
}

void turnstile_enter_at_begin(struct step *step, struct turnstile *turnstile) {
  if (step_is_replayed(step))
    step_begin(step);
  lock_acquire(&turnstile->lock);
  turnstile_follow(step, turnstile);
  step_begin(step);
}

void turnstile_pass(struct step *step, struct turnstile *turnstile) {
  if (step->is_logged)
    hook_pass(&step->hook, &turnstile->turn);
}

void turnstile_leave(struct step *step, struct turnstile *turnstile, int64_t result) {
  if (step_end(step, result) != result)
    hook_diverge(&step->hook, "its recorded outcome", "another outcome", "the program took another path");
  turnstile_pass(step, turnstile);
  turnstile_unlock(turnstile);
  step_leave(step);
}

void bell_configure(int processors, uint64_t spin_time) {
  spare_processors += processors - 1;
  longest_spin = spin_time;
}

void bell_count_threads(int change) { spare_processors -= change; }

void bell_ring(struct bell *bell) {
  atomic_thread_fence(memory_order_seq_cst); // pairs with a sleeper's store to `has_sleepers`
  if (atomic_load_explicit(&bell->has_sleepers, memory_order_relaxed) &&
      atomic_exchange(&bell->has_sleepers, false)) {
    bell->rings++;
    OS_CALL(futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT32_MAX);
  }
}

static bool spin(struct step *step, bool (*is_ready)(void *), void *context) {
  bool is_crowded = spare_processors < 0;
  uint64_t deadline = 0;
  for (unsigned round = 1; longest_spin && !(is_crowded && round > CROWDED_YIELDS); round++) {
    if (is_crowded) {
      OS_CALL(sched_yield);
    } else if (round < PAUSES || round % PAUSES_PER_YIELD) {
      __builtin_ia32_pause();
    } else {
      deadline = deadline ? deadline : os_now() + longest_spin;
      if (os_now() > deadline)
        return false;
      run_signal_handlers(step);
      OS_CALL(sched_yield);
    }
    if (is_ready(context))
      return true;
  }
  return false;
}

void bell_await(struct step *step, struct bell *bell, bool (*is_ready)(void *), void *context) {
  if (step_is_replayed(step) || is_ready(context))
    return;
  step_begin(step);
  if (spin(step, is_ready, context))
    return;
  for (;;) {
    uint32_t rings = bell->rings;
    bell->has_sleepers = true;
    if (is_ready(context))
      return;
    step_sleep(step, &bell->rings, rings);
  }
}
