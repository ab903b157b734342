#include "driver/partrace/replay/halt.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/causes.h"
#include "runtime/log/skipped.h"

#include <inttypes.h>

// After so many microseconds without progress, each guess at what a blocked call needs is tried.
static const gint64 guess_times[] = {[CUT_GUESS_PARTNERS] = 400 * 1000,
                                     [CUT_GUESS_UNKNOWN] = G_USEC_PER_SEC,
                                     [CUT_GUESS_ANYTHING] = 15 * G_USEC_PER_SEC};

// Saturates, so that a number that is too large names nothing.
static guint64 fetch_number(const GMatchInfo *match, int group) {
  g_autofree char *digits = g_match_info_fetch(match, group);
  return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

struct event_name halt_parse_event(const struct trace *trace, const char *what, const char *text) {
  g_autoptr(GRegex) pattern =
      g_regex_new("^([0-9]+)\\.([0-9]+):([0-9]+)(?:@([0-9]+))?\\z", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, text, 0, &match))
    command_fail(STATUS_USAGE,
                 "%s takes an event like 0.1:25 (RANK.THREAD:INDEX, see `partrace dump`), not '%s'", what,
                 text);
  const struct trace_process *process = trace_find_process(trace, MIN(fetch_number(match, 1), UINT32_MAX));
  if (!process)
    command_fail(STATUS_USAGE, "%s %s: the trace has no such rank; its highest is %u", what, text,
                 trace->rank_count - 1);
  struct event_name event = {trace_find_thread(process, fetch_number(match, 2)), fetch_number(match, 3),
                             fetch_number(match, 4)};
  if (!event.thread)
    command_fail(STATUS_USAGE, "%s %s: rank %u has no such thread; `partrace info` lists them", what, text,
                 process->rank);
  if (event.index >= event.thread->event_count)
    command_fail(STATUS_USAGE, "%s %s: the last event of that thread is %u.%u:%" PRIu64, what, text,
                 process->rank, event.thread->number, event.thread->event_count - 1);
  if (event.index >= trace_count_replayable(event.thread))
    command_fail(STATUS_USAGE,
                 "%s %s: the log reached max_size, so only the first %" PRIu64
                 " events of that thread replay",
                 what, text, trace_count_replayable(event.thread));
  return event;
}

static void give_goals(const struct halt *halt) {
  const GPtrArray *processes = halt->session->processes;
  for (guint i = 0; i < processes->len; i++) {
    const struct trace_process *process = processes->pdata[i];
    struct session_orders *orders = &halt->session->steering[process->rank]->orders;
    for (uint32_t lane = 0; lane < LOG_MAX_LANES; lane++)
      if (cut_position(halt->cut, process->rank, lane) > orders->lanes[lane].goal)
        orders->lanes[lane].goal = cut_position(halt->cut, process->rank, lane);
    orders->is_gated = true;
  }
}

struct halt *halt_at_cut(const struct session *session, struct cut *cut) {
  struct halt *halt = g_new(struct halt, 1);
  *halt = (struct halt){.session = session, .cut = cut};
  give_goals(halt);
  return halt;
}

// Entries and returns of functions have no tick. The runtime counts calls to find them, and stops at the
// thread's next tick at the latest.
static void aim_at_event(struct halt *halt, struct session_steering *steering) {
  struct counted_call {
    struct session_call_goal goal;
    uint64_t first_counted_position;
  };
  struct session_orders *orders = &steering->orders;
  const struct trace_thread *thread = halt->event.thread;
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct counted_call));
  struct counted_call call = {0};
  uint64_t retimed_position = 0;
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  const struct trace_event *event = NULL;
  while ((event = trace_cursor_next(cursor, NULL)) && event->index <= halt->event.index) {
    call = (struct counted_call){0};
    if (event_is_entry(event->kind)) {
      uint64_t function = event_entered_function(event->kind, &event->as);
      gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(function))) + 1;
      g_hash_table_insert(counts, GSIZE_TO_POINTER(function), GSIZE_TO_POINTER(count));
      call = (struct counted_call){{function, count, .thread = thread->number}, retimed_position};
      g_array_append_val(stack, call);
    } else if (event->kind == EVENT_leave && stack->len) {
      call = g_array_index(stack, struct counted_call, stack->len - 1);
      call.goal.is_return = true;
      g_array_set_size(stack, stack->len - 1);
    } else if (event->kind == EVENT_retimed) {
      retimed_position = event->as.retimed.position;
      g_hash_table_remove_all(counts);
    } else if (!event_is_skipped_in_replay(event->kind)) {
      halt->events = event->index + 1;
    }
  }
  while (event && causes_tick_of(event) == CAUSES_NO_TICK)
    event = trace_cursor_next(cursor, NULL);
  call.goal.events = halt->event.index + 1;
  orders->call = call.goal;
  steering->first_counted_position = call.first_counted_position;
  halt->must_be_held = call.goal.function;
  if (call.goal.function)
    orders->lanes[thread->lane].goal = event ? causes_tick_of(event) : CAUSES_NO_TICK;
  trace_cursor_close(cursor);
}

struct halt *halt_at_event(const struct session *session, struct event_name event) {
  struct cut *cut = cut_new(session->trace);
  cut_include_events(cut, event.thread, event.index + 1);
  if (event.position)
    cut_reach(cut, event.thread->process->rank, event.thread->lane, event.position);
  struct halt *halt = halt_at_cut(session, cut);
  halt->event = event;
  if (!event.position)
    aim_at_event(halt, session->steering[event.thread->process->rank]);
  return halt;
}

static bool is_at_rest(enum lane_state state) {
  return state == LANE_HELD || state == LANE_HALTED || state == LANE_ENDED;
}

static bool has_event_happened(const struct halt *halt) {
  const struct trace_thread *thread = halt->event.thread;
  const struct session_lane *lane =
      &halt->session->steering[thread->process->rank]->report.lanes[thread->lane];
  return session_events_replayed(halt->session, thread) >= halt->events &&
         (!halt->must_be_held || is_at_rest(lane->state));
}

struct survey {
  bool is_at_rest;    // every thread is, at its goal
  bool is_moving;     // a rank is starting, or a thread is in the program's code or about to be
  GPtrArray *in_call; // of threads
};

static void survey_rank(const struct halt *halt, const struct trace_process *process, struct survey *survey) {
  const struct session_report *report = &halt->session->steering[process->rank]->report;
  survey->is_moving |= !report->lane_count;
  for (uint32_t index = 0; index < MIN(report->lane_count, LOG_MAX_LANES); index++) {
    const struct session_lane *lane = &report->lanes[index];
    const struct trace_thread *thread = trace_find_thread(process, lane->thread);
    enum lane_state state = lane->state;
    uint64_t goal = cut_position(halt->cut, process->rank, index);
    survey->is_moving |= state == LANE_RUNNING || (state == LANE_HELD && lane->held_position < goal);
    survey->is_at_rest &= state == LANE_EMPTY ? !goal : is_at_rest(state);
    if (state == LANE_IN_CALL && thread)
      g_ptr_array_add(survey->in_call, (gpointer)thread);
  }
}

// Returns whether any of the threads has to get further.
static bool unblock(struct halt *halt, const GPtrArray *threads, gint64 idle_time) {
  bool is_any_blocked = false;
  for (size_t guess = 0; guess < G_N_ELEMENTS(guess_times) && idle_time > guess_times[guess]; guess++) {
    for (guint i = 0; i < threads->len; i++) {
      uint64_t events = session_events_replayed(halt->session, threads->pdata[i]);
      if (!cut_needs_more(halt->cut, threads->pdata[i], events))
        continue;
      is_any_blocked = true;
      if (cut_unblock(halt->cut, threads->pdata[i], events, (enum cut_guess)guess)) {
        give_goals(halt);
        halt->last_widening = g_get_monotonic_time();
        return true;
      }
    }
  }
  return is_any_blocked && idle_time <= guess_times[CUT_GUESS_ANYTHING];
}

bool halt_has_arrived(struct halt *halt, gint64 idle_time) {
  idle_time = MIN(idle_time, g_get_monotonic_time() - halt->last_widening);
  g_autoptr(GPtrArray) in_call = g_ptr_array_new();
  struct survey survey = {.is_at_rest = true, .in_call = in_call};
  for (guint i = 0; i < halt->session->processes->len; i++)
    survey_rank(halt, halt->session->processes->pdata[i], &survey);
  if (!idle_time || survey.is_moving || unblock(halt, in_call, idle_time))
    return false;
  return (!halt->event.thread || has_event_happened(halt)) &&
         (survey.is_at_rest || idle_time > guess_times[CUT_GUESS_PARTNERS]);
}

bool halt_has_run_out_of_guesses(gint64 idle_time) {
  return idle_time > guess_times[CUT_GUESS_ANYTHING] + G_USEC_PER_SEC;
}

void halt_release(const struct halt *halt) {
  for (guint i = 0; i < halt->session->processes->len; i++) {
    const struct trace_process *process = halt->session->processes->pdata[i];
    halt->session->steering[process->rank]->orders.is_gated = false;
  }
}
