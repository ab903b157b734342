// Effects that replay makes in their recorded order. hook.h has the contract.
#include "runtime/hooks/hook.h"
#include "runtime/hooks/turn_word.h"
#include "runtime/order/position.h"
#include "runtime/replay/script.h"

void hook_follow_lane(struct hook *hook, const struct thread *lane) {
  journal_follow(hook->thread, lane->lane, position_of(lane));
}

void hook_follow(struct hook *hook, struct turn *turn) {
  atomic_store_explicit(&hook->thread->turns_held, hook->thread->turns_held + 1, memory_order_relaxed);
  if (mode_get() == MODE_RECORD)
    follow_word(hook->thread, turn->last);
}

void hook_pass(struct hook *hook, struct turn *turn) {
  struct thread *self = hook->thread;
  position_advance(self);
  if (mode_get() == MODE_RECORD)
    turn->last = turn_word(self, position_of(self));
  if (self->turns_held)
    atomic_store_explicit(&self->turns_held, self->turns_held - 1, memory_order_release);
  // If the log ended during the turn, that counts from now on: the thread may block for good.
  if (hook_replaying())
    script_peek(self);
}

void hook_lock(struct hook *hook, struct recorded_lock *lock) {
  bool is_replaying = hook_replaying();
  // Replay could not tell how far a cancelled turn had come.
  if (hook->locks_held++ == 0)
    REAL(pthread_setcancelstate)(PTHREAD_CANCEL_DISABLE, &hook->cancel_state);
  if (!is_replaying)
    lock_acquire(&lock->lock);
  hook_follow(hook, &lock->turn);
  hook_step(hook);
  if (is_replaying)
    lock_acquire(&lock->lock);
}

void hook_unlock(struct hook *hook, struct recorded_lock *lock) {
  hook_pass(hook, &lock->turn);
  lock_release(&lock->lock);
  if (--hook->locks_held == 0)
    REAL(pthread_setcancelstate)(hook->cancel_state, NULL);
}
