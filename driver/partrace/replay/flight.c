#include "driver/partrace/replay/flight.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/binaries.h"
#include "driver/partrace/replay/causes.h"
#include "driver/partrace/replay/relay.h"
#include "driver/partrace/replay/supervisor.h"
#include "driver/partrace/replay/visit.h"

#include <unistd.h>

struct flight {
  struct flight_board *board;
  struct session session;
  struct job job;
  struct halt *halt;
  bool is_released;
  struct event_name reached; // an event that the runtime does not count, once the replay has halted there
};

static uint64_t count_events(const struct flight *flight, const struct trace_thread *thread) {
  return MAX(session_events_shown(&flight->session, thread),
             thread == flight->reached.thread ? flight->reached.index + 1 : 0);
}

static struct viewer_replay_thread describe(const struct flight *flight, const struct trace_thread *thread) {
  uint32_t rank = thread->process->rank;
  uint32_t pid = flight->session.control->ranks[rank].pid;
  const struct session_lane *lane = session_lane_of(&flight->session, thread);
  uint32_t attach_id = relays_is_remote(flight->job.relays, rank) ? 0 : lane ? lane->tid : pid;
  return (struct viewer_replay_thread){count_events(flight, thread), pid, attach_id};
}

static void publish(const struct flight *flight) {
  struct viewer_replay_thread *shown = flight->board->threads;
  for (guint i = 0; i < flight->session.processes->len; i++) {
    const struct trace_process *process = flight->session.processes->pdata[i];
    for (guint position = 0; position < process->threads->len; position++)
      if (((const struct trace_thread *)process->threads->pdata[position])->event_count)
        *shown++ = describe(flight, process->threads->pdata[position]);
  }
}

// Every thread stops as soon as it can.
static void hold(struct flight *flight) {
  struct cut *cut = flight->halt->cut;
  cut_clear(cut);
  for (guint i = 0; i < flight->session.processes->len; i++) {
    const struct trace_process *process = flight->session.processes->pdata[i];
    struct session_orders *orders = &flight->session.steering[process->rank]->orders;
    for (uint32_t lane = 0; lane < LOG_MAX_LANES; lane++)
      orders->lanes[lane].goal = 0;
    orders->call.function = 0;
  }
  g_free(flight->halt);
  flight->halt = halt_at_cut(&flight->session, cut);
  flight->is_released = false;
}

static void release(struct flight *flight) {
  hold(flight);
  halt_release(flight->halt);
  flight->is_released = true;
}

static void advance(struct flight *flight, struct event_name event) {
  hold(flight);
  struct cut *cut = flight->halt->cut;
  cut_include_events(cut, event.thread, event.index + 1);
  g_free(flight->halt);
  flight->halt = halt_at_cut(&flight->session, cut);
  flight->halt->event = event;
  flight->halt->events = event.index + 1;
}

// The first event from `from` on at which a running replay can halt. Without a thread if there is none.
static struct event_name find_stop(struct event_name from) {
  struct trace_cursor *cursor = trace_cursor_open(from.thread->process, from.thread);
  const struct trace_event *event = NULL;
  do
    event = trace_cursor_next(cursor, NULL);
  while (event && (event->index < from.index || causes_tick_of(event) == CAUSES_NO_TICK ||
                   event->kind == EVENT_stall));
  bool is_replayed = event && event->index < trace_count_replayable(from.thread);
  struct event_name stop = {is_replayed ? from.thread : NULL, .index = is_replayed ? event->index : 0};
  trace_cursor_close(cursor);
  return stop;
}

static void step(struct flight *flight, const struct trace_thread *thread) {
  struct event_name next = {thread, .index = count_events(flight, thread)};
  if (flight->halt->event.thread == thread && !flight->is_released)
    next.index = MAX(next.index, flight->halt->event.index + 1);
  next = find_stop(next);
  if (next.thread)
    advance(flight, next);
}

// The runtime finds the entries of functions by counting from the start.
static bool can_reach(const struct flight *flight, struct event_name event) {
  struct event_name stop = find_stop(event);
  return flight->board->is_paused && count_events(flight, event.thread) <= event.index + 1 && stop.thread &&
         stop.index == event.index;
}

static bool obey(struct flight *flight, const struct flight_order *order) {
  switch (order->order) {
  case VIEWER_RUN:
    release(flight);
    break;
  case VIEWER_PAUSE:
    hold(flight);
    break;
  case VIEWER_STEP:
    step(flight, order->event.thread);
    break;
  case VIEWER_GO_TO:
    if (!can_reach(flight, order->event))
      return false;
    advance(flight, order->event);
  }
  flight->job.last_progress = g_get_monotonic_time();
  flight->board->is_paused = false;
  flight->board->taken = order->number;
  return true;
}

static bool take_orders(struct flight *flight, int orders) {
  for (struct flight_order order; read(orders, &order, sizeof order) == sizeof order;)
    if (!obey(flight, &order))
      return false;
  return true;
}

// Returns whether the job is at the end of its recording, and nothing holds it.
static bool watch(struct flight *flight) {
  gint64 idle_time = job_measure_idle_time(&flight->job);
  if (flight->is_released)
    return job_has_arrived(&flight->job, idle_time);
  if (flight->board->is_paused)
    return false;
  if (!halt_has_arrived(flight->halt, idle_time))
    return halt_has_run_out_of_guesses(idle_time) && job_has_arrived(&flight->job, idle_time);
  if (flight->halt->event.thread)
    flight->reached = flight->halt->event;
  publish(flight);
  flight->board->is_paused = true;
  return false;
}

static void meet_wish(struct flight *flight, enum visit_state wish) {
  if (wish == VISIT_RUNNING) {
    release(flight);
    flight->board->is_paused = false;
  } else if (!flight->board->is_paused) {
    hold(flight);
  }
}

// The debugger steers until it leaves. Returns whether it has let the job end.
static bool host_debugger(struct flight *flight, struct visit_file *visit) {
  struct session *session = &flight->session;
  uint32_t rank = visit->rank;
  session->debugged = trace_find_process(session->trace, rank);
  session->steering[rank]->orders.is_debugged = flight->board->is_debugged = true;
  struct debuggee *debuggee =
      debuggee_adopt(&flight->job, (pid_t)session->control->ranks[rank].pid, visit->reason);
  bool is_alive = true;
  for (enum visit_state wish = VISIT_NONE; is_alive && (wish = visit_find_wish(visit)) != VISIT_NONE;) {
    if (wish != visit->state)
      meet_wish(flight, wish);
    visit->state = wish;
    publish(flight);
    is_alive = debuggee_follow(debuggee, wish == VISIT_HELD);
  }
  debuggee_free(debuggee);
  session->debugged = NULL;
  session->steering[rank]->orders.is_debugged = flight->board->is_debugged = false;
  if (flight->job.interruption) {
    visit_dismiss(visit);
    return false;
  }
  if (!session->control->may_end)
    meet_wish(flight, VISIT_HELD);
  if ((!is_alive || !visit->is_intact) && !session->control->may_end && !session->control->has_diverged) {
    job_stop(&flight->job);
    command_fail(STATUS_DIVERGED,
                 is_alive ? "gdb has ended without putting rank %u back as it was"
                          : "rank %u has ended under gdb, before its recording did",
                 rank);
  }
  visit_forget(visit);
  return session->control->may_end;
}

void flight_run(const struct flight_plan *plan) {
  struct flight flight = {plan->board, .session = session_create(&plan->request)};
  binaries_check(&flight.session, plan->is_forced);
  session_steer(&flight.session, NULL);
  bool has_goal = plan->first.order == VIEWER_GO_TO;
  flight.halt = has_goal ? halt_at_event(&flight.session, plan->first.event)
                         : halt_at_cut(&flight.session, cut_new(plan->request.trace));
  if (!has_goal)
    obey(&flight, &plan->first);
  struct visit_file *visit = visit_invite(&flight.session, plan->is_forced);
  flight.job = job_start(&flight.session);

  bool has_arrived = false;
  while (!has_arrived && job_pause(&flight.job) && !flight.session.control->has_diverged) {
    if (!take_orders(&flight, plan->orders)) {
      flight.job.interruption = SIGTERM;
      break;
    }
    publish(&flight);
    has_arrived = visit_find_wish(visit) == VISIT_NONE ? watch(&flight) : host_debugger(&flight, visit);
  }
  visit->is_closed = true;
  publish(&flight);
  plan->board->has_ended_well =
      supervisor_conclude(&flight.job, has_arrived || job_has_arrived(&flight.job, 0), false).has_arrived;
}
