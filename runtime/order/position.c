#include "runtime/order/position.h"

#include "runtime/os/patience.h"

#include <linux/membarrier.h>

// In replay, only those whose position has come are worth waking.
static void notify(struct thread *self) {
  if (mode_get() == MODE_REPLAY) {
    if (atomic_load_explicit(&self->wanted, memory_order_relaxed) > position_of(self))
      return;
    self->wanted = NO_POSITION;
  }
  position_wake_sleepers(self);
}

void position_park(struct thread *self, uint64_t position) {
  position_publish(self, position);
  atomic_store_explicit(&self->is_parked, true, memory_order_release);
  __partrace_tls.mark = PARKED_TICK;
  notify(self);
}

void position_advance(struct thread *self) {
  position_publish(self, position_of(self) + 1);
  if (mode_get() == MODE_REPLAY && !thread_is_alone) {
    atomic_thread_fence(memory_order_seq_cst);
    notify(self);
  }
}

static void unpark(struct thread *self, uint64_t resumed) {
  if (self->was_called_back) {
    self->was_called_back = false;
    thread_use_map(self, thread_usual_map(self));
    __partrace_tls.limit = 0; // the callback's polls may have swallowed a request
  }
  __partrace_tls.resumed = resumed;
  __partrace_tls.mark = position_of(self);
  // A full fence: whoever saw us parked had cleared our permissions before.
  self->is_parked = false;
}

void position_unpark(struct thread *self) { unpark(self, position_of(self)); }

uint64_t position_unpark_running(struct thread *self) {
  uint64_t tick = position_of(self) + 1;
  unpark(self, tick);
  return tick;
}

int position_init_fences(void) { return (int)OS_CALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }
void position_fence_all_threads(void) { OS_CALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

// While visited, a thread's TLS stays mapped. False if the thread is parked, and maybe gone.
static bool visit(struct thread *lane) {
  if (lane->is_parked)
    return false;
  lane->visitors++;
  if (!lane->is_parked)
    return true;
  lane->visitors--;
  return false;
}

// Safe against the owner's plain stores, which are never below a mark that it has already made.
static void raise_position(struct thread *lane, uint64_t mark) {
  uint64_t known = position_of(lane);
  while (known < mark && !atomic_compare_exchange_weak(&lane->position, &known, mark)) {
  }
}

static uint64_t mark_of_open_call(const struct thread *lane) {
  uint64_t mark = lane->tls->mark;
  return mark < PARKED_TICK && mark >= lane->tls->resumed ? mark : NO_POSITION;
}

static void sleep_on(struct thread *lane, uint32_t answers, uint64_t time) {
  lane->has_sleepers = 1;
  os_futex_wait(&lane->answers, answers, time);
}

// Foreign code does not poll. The owner clears its mark with a plain store and then checks, so only a fence
// on its own core makes the mark trustworthy. That fence also makes it poll when the call returns, and the
// poll is a fence again: later takers need no other for the same call.
static bool catch_in_call(struct thread *owner, bool may_fence) {
  uint64_t mark = mark_of_open_call(owner);
  if (mark == NO_POSITION)
    return false;
  if (mark != owner->fenced_mark) {
    if (!may_fence)
      return false;
    position_fence_all_threads();
    mark = mark_of_open_call(owner);
    if (mark == NO_POSITION)
      return false;
    if (owner->tls->limit == 0)
      owner->fenced_mark = mark;
  }
  raise_position(owner, mark);
  return true;
}

uint64_t position_ask(struct thread *owner, bool (*on_wait)(void *, bool), void *context) {
  if (!visit(owner))
    return position_of(owner);
  uint32_t answers = owner->answers;
  owner->tls->limit = 0;
  struct patience patience = {0};
  while (owner->answers == answers && !owner->is_parked) {
    bool is_spinning = patience_is_spinning(&patience);
    // Reading the owner's TLS while it runs would slow its answer.
    if ((!is_spinning || patience.rounds == 0) && catch_in_call(owner, !is_spinning))
      break;
    if (on_wait && !on_wait(context, is_spinning))
      break;
    uint64_t time = patience_next(&patience);
    if (time)
      sleep_on(owner, answers, time);
  }
  owner->visitors--;
  return position_of(owner);
}

// Has the lane publish the position when it passes it, or reads it from the mark if it already has.
static void request(struct thread *lane, uint64_t position, bool reads_mark) {
  uint64_t wanted = lane->wanted;
  while (wanted > position && !atomic_compare_exchange_weak(&lane->wanted, &wanted, position)) {
  }
  bool is_new = wanted > position;
  if (is_new && lane->is_halted)
    OS_CALL(futex, &lane->answers, FUTEX_WAKE_PRIVATE, INT32_MAX);
  if ((!is_new && !reads_mark) || !visit(lane))
    return;
  if (is_new)
    lane->tls->limit = 0;
  uint64_t mark = lane->tls->mark;
  if (mark < PARKED_TICK && mark >= position)
    raise_position(lane, mark);
  lane->visitors--;
}

void position_await(struct thread *lane, uint64_t position, void (*on_sleep)(void)) {
  for (struct patience patience = {0}; position_of(lane) < position;) {
    uint32_t answers = lane->answers;
    request(lane, position, !patience_is_spinning(&patience));
    if (position_of(lane) >= position)
      return;
    uint64_t time = patience_next(&patience);
    if (!time)
      continue;
    lane->has_sleepers = 1;
    if (position_of(lane) < position && lane->wanted <= position)
      os_futex_wait(&lane->answers, answers, time);
    on_sleep();
  }
}
