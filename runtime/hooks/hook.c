#include "runtime/hooks/hook.h"

#include "runtime/hooks/expect.h"
#include "runtime/log/definitions.h"
#include "runtime/order/coherence.h"
#include "runtime/order/directory.h"
#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/cleanup.h"
#include "runtime/os/clock.h"
#include "runtime/os/patience.h"
#include "runtime/process/ending.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A turn's word is the lane and position of the last step, and for keyed turns a lock bit.
enum { TURN_LOCKED = 1, TURN_LANE_SHIFT = 1, TURN_POSITION_SHIFT = 13, KEYED_TURN_BITS = 16 };
_Static_assert(LOG_MAX_LANES == 1 << (TURN_POSITION_SHIFT - TURN_LANE_SHIFT), "a turn holds every lane");

// Objects that collide here only get an order that they did not need, and that they really had.
static _Alignas(OS_PAGE_SIZE) _Atomic uint64_t keyed_turns[1 << KEYED_TURN_BITS];

bool hook_replaying(void) { return mode_get() == MODE_REPLAY; }
uint64_t hook_hash(const void *data, size_t size) { return (uint32_t)XXH3_64bits(data, size); }
void hook_unsupported(const char *name) { unsupported_note(name); }
void hook_keep_errno(struct hook *hook) { hook->keeps_errno = true; }
void hook_set_idle_work(void (*progress)(void)) { follow_set_idle_work(progress); }
void hook_halt(struct hook *hook) { follow_halt(hook->thread); }

void hook_forget_keys(void) { OS_CALL(madvise, keyed_turns, sizeof keyed_turns, MADV_DONTNEED); }

static uint64_t turn_word(const struct thread *self, uint64_t position) {
  return position << TURN_POSITION_SHIFT | (uint64_t)self->lane << TURN_LANE_SHIFT;
}

static void follow_word(struct thread *self, uint64_t word) {
  journal_follow(self, (word >> TURN_LANE_SHIFT) % LOG_MAX_LANES, word >> TURN_POSITION_SHIFT);
}

// Locked until the step is in the log, so that no edge names a step that a kill could lose.
static _Atomic uint64_t *lock_keyed_turn(struct thread *self, const void *key) {
  _Atomic uint64_t *turn = &keyed_turns[(uintptr_t)key * 0x9e3779b97f4a7c15 >> (64 - KEYED_TURN_BITS)];
  for (struct patience patience = {0}; mode_get() == MODE_RECORD; patience_wait(&patience)) {
    uint64_t word = atomic_load_explicit(turn, memory_order_relaxed);
    if (!(word & TURN_LOCKED) && atomic_compare_exchange_weak(turn, &word, word | TURN_LOCKED)) {
      follow_word(self, word);
      return turn;
    }
  }
  return NULL;
}

// Completes a step's event, whose site and edges are given by address, and logs it.
ENCODER void log_step(struct hook *hook, const void *key, enum event_kind kind, const void *fields,
                      uint64_t *site, struct edges *edges) {
  struct thread *self = hook->thread;
  if (mode_get() != MODE_RECORD)
    return;
  int saved_errno = errno;
  journal_open(self);
  if (site) {
    *site = definitions_site_number(hook->site);
    definitions_describe_call(hook->call);
  }
  _Atomic uint64_t *turn = key ? lock_keyed_turn(self, key) : NULL;
  coherence_follow_stop(self);
  *edges = journal_take_edges(self);
  journal_append(self, kind, clock_now(), fields);
  position_advance(self);
  if (turn)
    atomic_store_explicit(turn, turn_word(self, position_of(self)), memory_order_release);
  journal_close(self);
  errno = saved_errno;
}

static void finish_replayed_step(struct thread *self) {
  script_consume(self);
  position_advance(self);
}

// Runs when a cancellation or a jump unwinds through a wrapper.
static void abandon(void *argument) {
  struct hook *hook = argument;
  struct thread *self = hook->thread;
  if (self != thread_self)
    return;
  if (!self->is_parked)
    position_park(self, __partrace_tls.mark);
  hook->is_abandoned = self->has_abandoned_call = true;
  self->turns_held = 0;
  // A condition wait has its mutex again, so the step takes its place among the object's.
  if (!hook->has_ended)
    hook_end(hook, hook->object, RESULT_ABANDONED);
  hook_leave(hook);
}

// Memory tends to change hands where threads synchronise. If its holder closes it before the call's step, the
// next user needs no handshake, and the edge that it needs is one that it already has.
static void close_shared_memory(struct thread *self, enum call_role role) {
  switch (role) {
  case ROLE_lock:
  case ROLE_read_lock:
  case ROLE_write_lock:
    directory_note_lock(self);
    break;
  case ROLE_unlock:
  case ROLE_read_write_unlock:
    directory_close_guarded(self);
    break;
  case ROLE_barrier:
  case ROLE_condition_wait:
  case ROLE_condition_broadcast:
  case ROLE_semaphore_post:
  case ROLE_thread_create:
  case ROLE_omp_fork:
  case ROLE_omp_join:
  case ROLE_omp_barrier:
  case ROLE_omp_task_end:
    directory_close_all(self);
    break;
  default:
    break;
  }
}

bool hook_enter(struct hook *hook, enum call_id call, const void *object, uint64_t argument) {
  struct thread *self = thread_self;
  if (!self || self->is_parked || mode_get() == MODE_OFF)
    return false;
  uint64_t mark = __partrace_tls.mark;
  // The runtime's own slow paths call the C library while the thread counts as running.
  if (mark < __partrace_tls.resumed)
    return false;
  int saved_errno = errno;
  *hook = (struct hook){
      .call = call, .object = object, .argument = argument, .thread = self, .site = __partrace_tls.call_site};
  position_park(self, mark);
  if (hook_replaying())
    follow_catch_up(self);
  else if (self->has_deferred_signals)
    signals_deliver_parked(self);
  if (self->closable_count && mode_get() == MODE_RECORD)
    close_shared_memory(self, call_descriptions[call].role);
  self->open_call = CALL_IS_UNLOGGED;
  if (call_descriptions[call].support == SUPPORT_UNSUPPORTED)
    unsupported_note(call_descriptions[call].name);
  _pthread_cleanup_push(&hook->cleanup, abandon, hook);
  hook->is_guarded = true;
  errno = saved_errno;
  return true;
}

void hook_drop_guard(struct hook *hook) {
  if (hook->is_guarded)
    _pthread_cleanup_pop(&hook->cleanup, false);
  hook->is_guarded = false;
}

void hook_leave(struct hook *hook) {
  struct thread *self = hook->thread;
  if (!hook->has_ended && hook->is_guarded && self == thread_self && hook_replaying())
    expect_cancellation(hook);
  hook_drop_guard(hook);
  self->open_call = CALL_IS_NONE;
  __partrace_tls.call_site = hook->site;
  if (self != thread_self)
    return;
  int saved_errno = errno;
  // Gives each call its own position, even if it logged nothing and foreign code makes the next one.
  position_advance(self);
  if (hook_replaying()) {
    signals_replay_due(self);
    follow_unpark(self);
  } else {
    if (self->has_deferred_signals)
      signals_deliver_parked(self);
    position_unpark(self);
  }
  errno = saved_errno;
}

// Cancellation points whose real calls may be made in a turn, or without the C library.
static bool is_cancelled_first(enum call_id call) {
  return call == CALL_open || call == CALL_read || call == CALL_write || call == CALL_fsync ||
         call == CALL_fdatasync || call == CALL_msync;
}

void hook_begin(struct hook *hook, const void *key) {
  struct thread *self = hook->thread;
  if (hook_replaying()) {
    expect_step(hook, EVENT_begin);
    finish_replayed_step(self);
  } else {
    if (is_cancelled_first(hook->call))
      REAL(pthread_testcancel)();
    struct event_begin event = {.tick = position_of(self),
                                .call = hook->call,
                                .object = (uintptr_t)hook->object,
                                .argument = hook->argument};
    log_step(hook, key, EVENT_begin, &event, &event.site, &event.edges);
  }
  hook->begun = true;
  self->open_call = CALL_IS_BEGUN;
}

void hook_step(struct hook *hook) {
  if (hook_replaying()) {
    expect_step(hook, EVENT_step);
    finish_replayed_step(hook->thread);
  } else {
    struct event_step event = {.tick = position_of(hook->thread)};
    log_step(hook, NULL, EVENT_step, &event, NULL, &event.edges);
  }
}

static struct event_end outcome_of(const struct event *event) {
  if (event->kind == EVENT_end)
    return event->as.end;
  return (struct event_end){
      .result = event->as.call.result, .error = event->as.call.error, .data = event->as.call.data};
}

static struct event_end await_outcome(struct hook *hook) {
  if (!hook->awaited) {
    const struct event *next = hook_peek(hook);
    if (!hook->begun && next && next->kind == EVENT_begin)
      hook_begin(hook, NULL);
    expect_step(hook, hook->begun ? EVENT_end : EVENT_call);
    hook->awaited = true;
  }
  struct event_end outcome = outcome_of(script_peek(hook->thread));
  if (outcome.error)
    errno = (int)outcome.error;
  return outcome;
}

int64_t hook_await(struct hook *hook) { return await_outcome(hook).result; }

static void log_outcome(struct hook *hook, const void *key, int64_t result, struct bytes data) {
  uint64_t tick = position_of(hook->thread);
  uint64_t error = hook->keeps_errno ? (uint64_t)errno : 0;
  if (hook->begun) {
    struct event_end event = {.tick = tick, .result = result, .error = error, .data = data};
    log_step(hook, key, EVENT_end, &event, NULL, &event.edges);
    return;
  }
  struct event_call event = {.tick = tick,
                             .call = hook->call,
                             .object = (uintptr_t)hook->object,
                             .argument = hook->argument,
                             .result = result,
                             .error = error,
                             .data = data};
  log_step(hook, key, EVENT_call, &event, &event.site, &event.edges);
}

int64_t hook_end_with_data(struct hook *hook, const void *key, int64_t result, void *data, size_t size) {
  if (hook_replaying()) {
    struct event_end outcome = await_outcome(hook);
    expect_data(hook, outcome.data, data, size);
    result = outcome.result;
    finish_replayed_step(hook->thread);
  } else {
    log_outcome(hook, key, result, (struct bytes){data, size});
  }
  hook->has_ended = true;
  hook->thread->open_call = CALL_IS_UNLOGGED;
  return result;
}

int64_t hook_end(struct hook *hook, const void *key, int64_t result) {
  return hook_end_with_data(hook, key, result, NULL, 0);
}

// Such a detail takes the time of the step before it, which saves reading the clock and compresses better.
static bool is_known_at_begin(enum event_kind kind) {
  return kind == EVENT_condition || kind == EVENT_mpi_post || kind == EVENT_omp_dependence;
}

void hook_detail(struct hook *hook, enum event_kind kind, void *fields) {
  struct thread *self = hook->thread;
  if (hook_replaying()) {
    expect_detail(hook, kind, fields);
    script_consume(self);
  } else if (mode_get() == MODE_RECORD) {
    int saved_errno = errno;
    journal_open(self);
    journal_append(self, kind,
                   is_known_at_begin(kind) && hook->begun && self->writer.event_count
                       ? self->writer.state.time
                       : clock_now(),
                   fields);
    journal_close(self);
    errno = saved_errno;
  }
}

void hook_data(struct hook *hook, void *data, size_t size) {
  for (size_t done = 0; done < size; done += LOG_MAX_BYTES) {
    char *piece = (char *)data + done;
    size_t piece_size = size - done < LOG_MAX_BYTES ? size - done : LOG_MAX_BYTES;
    struct event_data event = {.data = {piece, piece_size}};
    hook_detail(hook, EVENT_data, &event);
    if (hook_replaying())
      expect_data(hook, event.data, piece, piece_size);
  }
}

static bool is_logged_here(struct hook *hook) {
  const struct event *event = hook_peek(hook);
  return event && script_tick_of(event) <= position_of(hook->thread);
}

bool hook_poll_will_miss(struct hook *hook) {
  if (!is_logged_here(hook))
    return true;
  const struct event *event = hook_peek(hook);
  return event->kind == EVENT_call && event->as.call.result == RESULT_POLL_MISSED;
}

void hook_poll_missed(struct hook *hook) {
  struct thread *self = hook->thread;
  if (hook_replaying() ? is_logged_here(hook) : !self->is_polling)
    hook_end(hook, NULL, RESULT_POLL_MISSED);
  else
    self->unlogged_polls++;
  self->is_polling = true;
}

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

void hook_end_process(struct hook *hook, enum process_ending how, int status) {
  (void)hook;
  ending_finish((struct event_process_end){.how = how, .status = status});
}
