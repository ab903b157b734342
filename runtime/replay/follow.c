#include "runtime/replay/follow.h"

#include "runtime/debug/observer.h"
#include "runtime/debug/repeats.h"
#include "runtime/debug/steering.h"
#include "runtime/log/definitions.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/os/patience.h"
#include "runtime/probes/refiner.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/gate.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

// A thread whose last event began a call may never come back from it.
enum { LAST_CALL_TIME = 300 * MILLISECOND };

const struct observer *observer;
RUNTIME_TLS struct repeats *repeats_in_use;

static const uint8_t *closed_map;
static void (*_Atomic idle_work)(void);

static _Noreturn void fail_for_memory(void) {
  os_message("cannot replay: out of address space");
  os_exit(STATUS_BAD_TRACE);
}

void follow_init(void) {
  closed_map = os_map(PARTRACE_MAP_SIZE);
  if (!closed_map)
    fail_for_memory();
}

void follow_set_idle_work(void (*work)(void)) { idle_work = work; }

void follow_idle(void) {
  steering_trap_if_asked(thread_self);
  void (*work)(void) = idle_work;
  if (work)
    work();
}

static void pass_gate(struct thread *self) {
  if (steering && self && self->is_parked)
    gate_pass(self);
}

void follow_edges(struct edges edges) {
  pass_gate(thread_self);
  for (const struct edge *edge = edges.items; edge != edges.items + edges.count; edge++) {
    struct thread *lane = lanes_ensure(edge->lane);
    if (!lane)
      fail_for_memory();
    steering_report_wait(thread_self, *edge);
    refiner_stop_clock();
    position_await(lane, edge->position, follow_idle);
    refiner_start_clock();
  }
  steering_report_state(thread_self, LANE_IN_CALL);
}

void follow_halt(struct thread *self) {
  script_finish(self);
  steering_report_state(self, LANE_HALTED);
  for (;; follow_idle())
    os_sleep(FOLLOW_HALTED_SLEEP);
}

// The recording shows that a thread got further than its last event only where an edge names it. Going on
// beyond that could repeat an access that the recording was still waiting to make.
static void wait_until_needed(struct thread *self) {
  if (position_of(self) < steering_last_position(self))
    return;
  script_finish(self);
  steering_report_state(self, LANE_HALTED);
  while (!gate_is_needed(self) || !recording.is_whole)
    gate_rest(self);
}

void follow_catch_up(struct thread *self) {
  if (observer)
    observer->on_park(self);
  pass_gate(self);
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
  self->awaited_site = is_now ? definitions_site(script_site_of(event)) : NULL;
  const uint8_t *usual_map = !observer           ? thread_open_map
                             : observer->own_map ? observer->own_map()
                                                 : observer->map;
  thread_use_map(self, is_now ? closed_map : usual_map);
  // A call is due at the end of its tick, so the poll at the next one only catches a thread that missed it.
  uint64_t limit = is_now || !(is_access || (event && event->kind == EVENT_signal)) ? due + 1 : due;
  __partrace_tls.limit = event || is_running ? lower(event ? limit : NO_POSITION, tick + POLL_INTERVAL) : 0;
}

static void poll_after(uint64_t position) {
  if (position != NO_POSITION && position < __partrace_tls.limit)
    __partrace_tls.limit = position + 1;
}

// After unparking, whose fence pairs with that of a waiter who then finds us parked.
static void heed_waiters(struct thread *self) {
  poll_after(self->wanted);
  if (!steering)
    return;
  steering_report_state(self, LANE_RUNNING);
  const uint64_t stops[] = {steering_goal(self), steering_last_position(self)};
  for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
    if (stops[i] > position_of(self))
      poll_after(stops[i]);
}

static void tell_observer(struct thread *self) {
  if (observer && observer->on_unpark)
    observer->on_unpark(self);
}

void follow_unpark(struct thread *self) {
  pass_gate(self);
  aim(self, false);
  position_unpark(self);
  heed_waiters(self);
  tell_observer(self);
}

static uint64_t run_on(struct thread *self) {
  pass_gate(self);
  self->was_called_back = false; // aiming sets the map and the limit anyway
  aim(self, true);
  uint64_t tick = position_unpark_running(self);
  heed_waiters(self);
  tell_observer(self);
  return tick;
}

uint64_t follow_poll(struct thread *self, uint64_t tick) {
  position_park(self, tick - 1);
  script_note_progress();
  follow_catch_up(self);
  const struct event *event = script_peek(self);
  // An event without a tick may be a detail of the call that a signal handler has interrupted.
  if (event && script_tick_of(event) <= position_of(self))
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

uint64_t follow_miss(struct thread *self, uint64_t tick, const struct partrace_site *site,
                     const struct partrace_range *ranges, size_t count) {
  if (site && site == self->awaited_site)
    tick = follow_transfer(self, tick);
  if (observer)
    observer->on_access(self, tick, site, ranges, count);
  return tick;
}

// The entry's resume has just stored the tick.
void follow_function_entry(struct thread *self, const struct partrace_site *function, uint64_t frame) {
  if (steering_count_call(self, function, frame))
    follow_poll(self, __partrace_tls.resumed);
}

void follow_to_process_end(struct thread *self) {
  pass_gate(self);
  steering_report_state(self, LANE_HALTED);
  if (self)
    script_finish(self);
  struct session_rank *status = recording.status;
  struct patience patience = {0};
  for (; status->threads_with_events; follow_idle())
    patience_wait(&patience);
  follow_edges(recording.final_positions);
  steering_report_state(self, LANE_HALTED);
  for (uint64_t start = os_now(); status->threads_not_halted && os_now() - start < LAST_CALL_TIME;)
    patience_wait(&patience);
  refiner_finish();
  status->state = RANK_ENDING;
  bool must_ask = recording.control->rank_count > 1 || (steering && steering->orders.is_debugged);
  for (; must_ask && !recording.is_child && !recording.control->may_end; follow_idle())
    patience_wait(&patience);
}
