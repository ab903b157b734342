// The events of a wrapped call: its steps, details and failed polls. hook.h has the contract.
#include "runtime/hooks/expect.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/turn_word.h"
#include "runtime/log/definitions.h"
#include "runtime/order/coherence.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"
#include "runtime/os/patience.h"
#include "runtime/races/races.h"
#include "runtime/replay/script.h"

#include <errno.h>
#include <sys/mman.h>

enum { KEYED_TURN_BITS = 16 };

// Objects that collide here only get an order that they did not need, and that they really had.
static _Alignas(OS_PAGE_SIZE) _Atomic uint64_t keyed_turns[1 << KEYED_TURN_BITS];

void hook_forget_keys(void) { OS_CALL(madvise, keyed_turns, sizeof keyed_turns, MADV_DONTNEED); }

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

// An event that comes right after another takes its time, which saves reading the clock and compresses
// better.
ENCODER uint64_t time_of_event(const struct thread *self, bool follows_at_once) {
  return follows_at_once && self->writer.event_count ? self->writer.state.time : clock_now();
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
  journal_append(self, kind, time_of_event(self, kind == EVENT_end && hook->has_received), fields);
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

void hook_begin(struct hook *hook, const void *key) {
  struct thread *self = hook->thread;
  if (hook_replaying()) {
    expect_step(hook, EVENT_begin);
    RACES(on_begin(hook));
    finish_replayed_step(self);
  } else {
    if (call_descriptions[hook->call].is_cancelled_first)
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
    RACES(on_end(hook, result));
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

// The digest of a long message takes a while.
ENCODER bool is_known_at_begin(enum event_kind kind, const union event_fields *as) {
  enum { SHORT_MESSAGE = 256 };
  return kind == EVENT_condition || kind == EVENT_mpi_post || kind == EVENT_omp_dependence ||
         (kind == EVENT_mpi_send && as->mpi_send.bytes <= SHORT_MESSAGE);
}

ENCODER void log_detail(struct hook *hook, enum event_kind kind, const void *fields) {
  struct thread *self = hook->thread;
  int saved_errno = errno;
  journal_open(self);
  journal_append(self, kind, time_of_event(self, is_known_at_begin(kind, fields) && hook->begun), fields);
  journal_close(self);
  hook->has_received = kind == EVENT_mpi_receive && hook->call == CALL_MPI_Recv;
  errno = saved_errno;
}

// The encoder shrinks to a few stores where the kind is a constant.
void hook_detail(struct hook *hook, enum event_kind kind, void *fields) {
  if (hook_replaying()) {
    expect_detail(hook, kind, fields);
    script_consume(hook->thread);
  } else if (mode_get() != MODE_RECORD) {
    return;
  } else if (kind == EVENT_mpi_send) {
    log_detail(hook, EVENT_mpi_send, fields);
  } else if (kind == EVENT_mpi_post) {
    log_detail(hook, EVENT_mpi_post, fields);
  } else if (kind == EVENT_mpi_receive) {
    log_detail(hook, EVENT_mpi_receive, fields);
  } else {
    log_detail(hook, kind, fields);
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
