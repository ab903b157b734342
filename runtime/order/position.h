// How a thread makes its position known, and how others learn it.
//
// A thread is running compiled code, in a call (`mark >= resumed`), or parked in the runtime. Only a running
// thread may be between a check and its access. Others make it poll by zeroing its limit.
#ifndef PARTRACE_ORDER_POSITION_H
#define PARTRACE_ORDER_POSITION_H

#include "runtime/order/thread.h"

#include <linux/futex.h>

static inline uint64_t position_of(const struct thread *lane) {
  return atomic_load_explicit(&lane->position, memory_order_acquire);
}

// Sleepers also wake by themselves, so missing one that has only just arrived costs time and no more.
static inline void position_wake_sleepers(struct thread *self) {
  if (atomic_load_explicit(&self->has_sleepers, memory_order_relaxed) &&
      atomic_exchange(&self->has_sleepers, 0)) {
    self->answers++;
    OS_CALL(futex, &self->answers, FUTEX_WAKE_PRIVATE, INT32_MAX);
  }
}

static inline void position_publish(struct thread *self, uint64_t position) {
  atomic_store_explicit(&self->position, position, memory_order_release);
}

void position_park(struct thread *self, uint64_t position);
// The parked thread has made a step.
void position_advance(struct thread *self);
// Goes on as if in a call, or as running; the second returns the new tick.
void position_unpark(struct thread *self);
uint64_t position_unpark_running(struct thread *self);

// Recording. Returns 0, or minus the error number if the kernel cannot fence other threads.
int position_init_fences(void);
void position_fence_all_threads(void);

// Returns a position of `owner` after which its checks see all that the caller stored before its last fence.
// Calls `on_wait`, if given, in each round of waiting, and gives up if that returns false.
uint64_t position_ask(struct thread *owner, bool (*on_wait)(void *context, bool is_spinning), void *context);

// Replay. Waits for the edge, and calls `on_sleep` whenever that takes long.
void position_await(struct thread *lane, uint64_t position, void (*on_sleep)(void));

#endif
