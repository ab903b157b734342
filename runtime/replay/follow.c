#include "runtime/replay/follow.h"

#include "runtime/log/definitions.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/os/patience.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

enum {
  HALTED_SLEEP = 5 * MILLISECOND,
  // A thread whose last event began a call may never come back from it.
  LAST_CALL_TIME = 300 * MILLISECOND,
};

static const uint8_t *closed_map;
static void (*_Atomic idle_work)(void);

static _Noreturn void fail_for_memory(void) {
  os_message("cannot replay: out of address space");
  os_exit(STATUS_BAD_TRACE);
}

void follow_init(void) {
  closed_map = os_map(PARTRACE_MAP_LINES);
  if (!closed_map)
    fail_for_memory();
}

void follow_set_idle_work(void (*work)(void)) { idle_work = work; }

static void idle(void) {
  void (*work)(void) = idle_work;
  if (work)
    work();
}

void follow_edges(struct edges edges) {
  for (const struct edge *edge = edges.items; edge != edges.items + edges.count; edge++) {
    struct thread *lane = lanes_ensure(edge->lane);
    if (!lane)
      fail_for_memory();
    position_await(lane, edge->position, idle);
  }
}

static void rest(struct thread *self) {
  uint32_t answers = self->answers;
  self->is_halted = true;
  if (self->wanted == NO_POSITION || !recording.is_whole)
    os_futex_wait(&self->answers, answers, HALTED_SLEEP);
  self->is_halted = false;
  idle();
}

void follow_halt(struct thread *self) {
  script_finish(self);
  for (;; idle())
    os_sleep(HALTED_SLEEP);
}

// The recording shows that a thread got further than its last event only where an edge names it. Going on
// beyond that could repeat an access that the recording was still waiting to make.
static void wait_until_needed(struct thread *self) {
  script_finish(self);
  for (;; rest(self)) {
    position_park(self, position_of(self)); // forgets wishes that are met
    uint64_t wanted = self->wanted;
    if (recording.is_whole && wanted != NO_POSITION && wanted > position_of(self))
      return;
  }
}

void follow_catch_up(struct thread *self) {
  signals_replay_due(self);
  if (!script_peek(self))
    wait_until_needed(self);
}

static uint64_t lower(uint64_t a, uint64_t b) { return a < b ? a : b; }

// Sets the map and the limit for the code that runs from the next tick on.
static void aim(struct thread *self, bool is_running) {
  uint64_t tick = position_of(self) + 1;
  const struct event *event = script_peek(self);
  uint64_t due = event ? script_tick_of(event) : NO_POSITION;
  bool is_access = event && (event->kind == EVENT_stall || event->kind == EVENT_transfer);
  bool is_now = is_access && is_running && due == tick;
  if (is_now)
    self->awaited_site = definitions_site(script_site_of(event));
  thread_use_map(self, is_now ? closed_map : thread_open_map);
  // A call is due at the end of its tick, so the poll at the next one only catches a thread that missed it.
  uint64_t limit = is_now || !(is_access || (event && event->kind == EVENT_signal)) ? due + 1 : due;
  __partrace_tls.limit = event || is_running ? lower(event ? limit : NO_POSITION, tick + POLL_INTERVAL) : 0;
}

// After unparking, whose fence pairs with that of a waiter who then finds us parked.
static void heed_waiters(struct thread *self) {
  uint64_t wanted = self->wanted;
  if (wanted != NO_POSITION && wanted < __partrace_tls.limit)
    __partrace_tls.limit = wanted + 1;
}

void follow_unpark(struct thread *self) {
  aim(self, false);
  position_unpark(self);
  heed_waiters(self);
}

static uint64_t run_on(struct thread *self) {
  self->was_called_back = false; // aiming sets the map and the limit anyway
  aim(self, true);
  uint64_t tick = position_unpark_running(self);
  heed_waiters(self);
  return tick;
}

uint64_t follow_poll(struct thread *self, uint64_t tick) {
  position_park(self, tick - 1);
  script_note_progress();
  follow_catch_up(self);
  const struct event *event = script_peek(self);
  if (event && (script_tick_of(event) <= position_of(self) || script_tick_of(event) == NO_POSITION))
    divergence_report(self, (struct divergence){.actual = "went past it; its last call was",
                                                .site = __partrace_tls.call_site,
                                                .tick = position_of(self) + 1,
                                                .cause = "the program took another path"});
  return run_on(self);
}

uint64_t follow_transfer(struct thread *self, uint64_t tick) {
  position_park(self, tick);
  if (script_peek(self)->kind == EVENT_stall)
    script_consume(self);
  const struct event *event = script_peek(self);
  if (event && event->kind == EVENT_fault)
    signals_replay_fault(self, event);
  if (!event || event->kind != EVENT_transfer)
    follow_halt(self);
  follow_edges(event->as.transfer.edges);
  script_consume(self);
  position_advance(self);
  if (!script_peek(self))
    wait_until_needed(self);
  return run_on(self);
}

void follow_to_process_end(struct thread *self) {
  if (self)
    script_finish(self);
  struct session_rank *status = recording.status;
  struct patience patience = {0};
  for (; status->threads_with_events; idle())
    patience_wait(&patience);
  follow_edges(recording.final_positions);
  for (uint64_t start = os_now(); status->threads_not_halted && os_now() - start < LAST_CALL_TIME;)
    patience_wait(&patience);
  status->state = RANK_ENDING;
  for (; recording.control->rank_count > 1 && !recording.control->may_end; idle())
    patience_wait(&patience);
}
