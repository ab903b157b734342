#include "runtime/debug/steering.h"

#include "runtime/debug/last_write.h"
#include "runtime/debug/observer.h"
#include "runtime/log/definitions.h"
#include "runtime/order/lanes.h"
#include "runtime/replay/recording.h"

#include <fcntl.h>
#include <stdio.h>

struct session_steering *steering;

// Only the thread of the goal uses this.
static uint64_t counted_calls;

void steering_open(const char *session_folder, uint32_t rank) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" SESSION_STEERING_FILE, session_folder, rank);
  int descriptor = os_open(path, O_RDWR);
  if (descriptor < 0)
    return;
  steering = os_map_file(descriptor, 0, sizeof *steering, true);
  OS_CALL(close, descriptor);
  if (!steering || (steering->orders.watch.size && !last_write_start())) {
    os_message("cannot replay: out of address space");
    os_exit(STATUS_BAD_TRACE);
  }
  steering->report.ticks_offset = (const char *)&__partrace_tls - (const char *)__builtin_thread_pointer();
  steering->report.self_offset = (const char *)&thread_self - (const char *)__builtin_thread_pointer();
}

void steering_close(void) {
  steering = NULL;
  observer = NULL;
}

void steering_report_start(const struct thread *self) {
  if (!steering)
    return;
  struct session_report *report = &steering->report;
  struct session_lane *lane = &report->lanes[self->lane];
  lane->thread = self->id;
  lane->tid = (uint32_t)self->tid;
  lane->events = 0;
  lane->ticks_address = (uintptr_t)self->tls;
  lane->position_address = (uintptr_t)&self->position;
  lane->state = LANE_IN_CALL;
  uint32_t count = report->lane_count;
  while (count <= self->lane && !atomic_compare_exchange_weak(&report->lane_count, &count, self->lane + 1)) {
  }
}

void steering_report_event(const struct thread *self) {
  if (steering)
    atomic_store_explicit(&steering->report.lanes[self->lane].events, self->event_count,
                          memory_order_relaxed);
}

void steering_report_wait(const struct thread *self, struct edge edge) {
  if (!steering || !self)
    return;
  struct session_lane *lane = &steering->report.lanes[self->lane];
  lane->awaited_lane = edge.lane;
  lane->awaited_position = edge.position;
  steering_report_state(self, LANE_WAITING);
}

static bool has_call_goal(const struct thread *self) {
  return steering_counts_calls() && steering->orders.call.thread == self->id;
}

// The return of a call resets the frame that steering_count_call has set.
static bool has_reached_call_goal(const struct thread *self) {
  return has_call_goal(self) && counted_calls >= steering->orders.call.count &&
         __partrace_tls.timed_frame == UINT64_MAX;
}

uint64_t steering_goal(const struct thread *self) {
  if (!steering || !steering->orders.is_gated)
    return NO_POSITION;
  return has_reached_call_goal(self) ? 0 : steering->orders.lanes[self->lane].goal;
}

static bool is_waiting(const struct session_lane *lane) {
  return lane->state == LANE_WAITING && position_of(lanes_at(lane->awaited_lane)) < lane->awaited_position;
}

// Reports change while they are read, so a chain may seem to be a cycle.
bool steering_is_awaited(const struct thread *self) {
  const struct session_lane *lanes = steering->report.lanes;
  uint32_t count = steering->report.lane_count;
  for (uint32_t first = 0; first < count; first++) {
    if (position_of(lanes_at(first)) >= steering->orders.lanes[first].goal)
      continue;
    for (uint32_t index = first, hops = 0; hops < count && is_waiting(&lanes[index]); hops++) {
      index = lanes[index].awaited_lane;
      if (index == self->lane)
        return true;
    }
  }
  return false;
}

uint64_t steering_last_position(const struct thread *self) {
  if (!steering || !recording.is_whole)
    return 0;
  if (has_call_goal(self) && !has_reached_call_goal(self))
    return steering->orders.lanes[self->lane].goal;
  for (size_t i = 0; i < recording.final_positions.count; i++)
    if (recording.final_positions.items[i].lane == self->lane)
      return recording.final_positions.items[i].position;
  return 0;
}

bool steering_count_call(const struct thread *self, const struct partrace_site *function, uint64_t frame) {
  const struct session_call_goal *goal = &steering->orders.call;
  if (function != definitions_site(goal->function)) {
    ((struct partrace_timing *)site_reference(&function->timing))->untimed = true;
    return false;
  }
  if (!self || self->is_parked || self->id != goal->thread ||
      __partrace_tls.mark < steering->first_counted_position || ++counted_calls != goal->count)
    return false;
  if (goal->is_return)
    __partrace_tls.timed_frame = frame;
  return !goal->is_return;
}

// The user may have detached.
static bool is_traced(void) {
  static const char label[] = "TracerPid:\t";
  char status[1024] = "";
  int descriptor = os_open("/proc/thread-self/status", O_RDONLY);
  OS_CALL(read, descriptor, status, sizeof status - 1);
  OS_CALL(close, descriptor);
  const char *line = strstr(status, label);
  return line && line[sizeof label - 1] != '0';
}

// Our gdb script puts a silent breakpoint here. Other debuggers report a SIGTRAP.
void __partrace_stop(void);
__attribute__((naked, noinline)) void __partrace_stop(void) { __asm__("int3; ret"); }

void steering_trap(void) {
  if (steering && steering->orders.is_debugged && is_traced())
    __partrace_stop();
}

void steering_trap_if_asked(const struct thread *self) {
  if (!steering || !self)
    return;
  uint32_t asked = steering->orders.traps_asked;
  if (steering->orders.trap_lane == self->lane &&
      atomic_exchange(&steering->report.traps_made, asked) != asked)
    steering_trap();
}
