#include "runtime/replay/gate.h"

#include "runtime/debug/steering.h"
#include "runtime/order/lanes.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/script.h"

// How long the others may stand still, with and without events left. A clock would count a debugger's pauses.
enum { RESTS_FOR_EVENTS = 1000, RESTS_FOR_LAST_CALLS = 60 };

bool gate_is_needed(struct thread *self) {
  position_park(self, position_of(self)); // forgets wishes that are met
  uint64_t wanted = self->wanted;
  // A thread that began to wait before a pause lowered its goal has not withdrawn its wish.
  return wanted != NO_POSITION && wanted > position_of(self) &&
         (!steering || !steering->orders.is_gated || steering_is_awaited(self));
}

void gate_rest(struct thread *self) {
  uint32_t answers = self->answers;
  self->is_halted = true;
  if (!gate_is_needed(self) || !recording.is_whole)
    os_futex_wait(&self->answers, answers, FOLLOW_HALTED_SLEEP);
  self->is_halted = false;
  follow_idle();
}

static uint64_t sum_positions(void) {
  uint64_t sum = 0;
  for (uint32_t index = 0; index < lanes_count(); index++)
    sum += position_of(lanes_at(index));
  return sum;
}

// A debugger stops at the fault itself, when the other threads must already be where they were.
static void let_others_arrive(struct thread *self) {
  static _Atomic bool have_arrived;
  const struct session_rank *status = recording.status;
  uint64_t positions = 0;
  for (uint32_t rests = 0; !have_arrived && !gate_is_needed(self); rests++) {
    uint64_t before = positions;
    positions = sum_positions();
    if (positions != before || steering->orders.is_gated)
      rests = 0;
    if (status->threads_not_halted <= 1 ||
        rests > (status->threads_with_events > 1 ? RESTS_FOR_EVENTS : RESTS_FOR_LAST_CALLS))
      have_arrived = true;
    else
      gate_rest(self);
  }
}

static bool is_about_to_crash(struct thread *self) {
  const struct event *event = self->cursor ? script_peek(self) : NULL;
  return event && event->kind == EVENT_fault;
}

void gate_pass(struct thread *self) {
  for (; position_of(self) >= steering_goal(self) && !gate_is_needed(self); gate_rest(self)) {
    steering->report.lanes[self->lane].held_position = position_of(self);
    steering_report_state(self, LANE_HELD);
  }
  steering_report_state(self, LANE_IN_CALL);
  if (steering->orders.is_debugged && steering_goal(self) == NO_POSITION && is_about_to_crash(self))
    let_others_arrive(self);
}
