#include "driver/partrace/replay/questions.h"

#include "driver/partrace/command.h"
#include "driver/partrace/event_output.h"
#include "driver/partrace/replay/causes.h"
#include "driver/partrace/replay/standing.h"
#include "driver/partrace/replay/writer.h"

#include <inttypes.h>

static uint64_t number_of(const char *text) { return g_ascii_strtoull(text, NULL, 10); }

static struct session join_run(const struct debugger *debugger) {
  g_autofree char *folder = g_build_filename(debugger->base.folder, DEBUGGER_RUN_LINK, NULL);
  if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
    command_fail(STATUS_USAGE, "the replay is not running; start it with `run`");
  return session_join(&debugger->request, folder);
}

static const struct trace_thread *find_thread(const struct debugger *debugger, const struct session *session,
                                              const char *tid) {
  for (guint i = 0; i < debugger->process->threads->len; i++) {
    const struct trace_thread *thread = debugger->process->threads->pdata[i];
    const struct session_lane *lane = session_lane_of(session, thread);
    if (lane && lane->tid == number_of(tid) && lane->events)
      return thread;
  }
  command_fail(STATUS_USAGE, "the selected thread has no events: it is a library's own, or has not begun");
}

static void print_event(const char *label, const struct trace_event *event) {
  g_autoptr(GString) line = g_string_new(label);
  if (event)
    event_output_text(line, event);
  else
    g_string_append(line, "none; the thread's recording ends here");
  puts(line->str);
}

// TID
static void answer_event(const struct debugger *debugger, char **arguments) {
  struct session session = join_run(debugger);
  const struct trace_thread *thread = find_thread(debugger, &session, arguments[0]);
  uint64_t events = session_events_shown(&session, thread);
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  const struct trace_event *event = NULL;
  while ((event = trace_cursor_next(cursor, NULL)) && event->index + 1 < events) {
  }
  print_event("last: ", event);
  print_event("next: ", trace_cursor_next(cursor, NULL));
  trace_cursor_close(cursor);
}

// TID: whether the thread's next event is the crash that ends the process.
static void answer_crashes(const struct debugger *debugger, char **arguments) {
  struct session session = join_run(debugger);
  const struct trace_thread *thread = find_thread(debugger, &session, arguments[0]);
  uint64_t events = session_events_replayed(&session, thread);
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  const struct trace_event *event = NULL;
  while ((event = trace_cursor_next(cursor, NULL)) &&
         (event->index < events || causes_tick_of(event) == CAUSES_NO_TICK)) {
  }
  printf("%s", event && event->kind == EVENT_fault ? "yes" : "no");
  trace_cursor_close(cursor);
}

// TID COUNT: gives the event that lies so many before the thread's last one.
static void answer_earlier(const struct debugger *debugger, char **arguments) {
  struct session session = join_run(debugger);
  const struct trace_thread *thread = find_thread(debugger, &session, arguments[0]);
  uint64_t last = session_events_shown(&session, thread) - 1;
  if (number_of(arguments[1]) > last)
    command_fail(STATUS_USAGE, "the thread is only at its event %" PRIu64, last);
  printf("%u.%u:%" PRIu64, thread->process->rank, thread->number, last - number_of(arguments[1]));
}

// EVENT: the next run stops there.
static void answer_goal(const struct debugger *debugger, char **arguments) {
  struct event_name event = halt_parse_event(debugger->request.trace, "goto", arguments[0]);
  if (debugger->request.alone && event.thread->process != debugger->request.alone)
    command_fail(STATUS_USAGE, "goto %s: only rank %u is replayed", arguments[0], debugger->process->rank);
  session_write(debugger->base.folder, DEBUGGER_GOAL_FILE, arguments[0], strlen(arguments[0]));
  puts("");
}

// WISH: passes it to the viewer. A hold gives the reason for the stop, if the viewer's replay has one.
static void answer_visit(const struct debugger *debugger, char **arguments) {
  static const struct {
    const char *name;
    enum visit_state state;
    bool is_intact;
  } wishes[] = {{"resume", VISIT_RUNNING, false},
                {"hold", VISIT_HELD, false},
                {"leave", VISIT_NONE, true},
                {"abandon", VISIT_NONE, false}};
  puts("");
  for (size_t i = 0; debugger->visit && i < G_N_ELEMENTS(wishes); i++) {
    if (!g_str_equal(arguments[0], wishes[i].name))
      continue;
    visit_wish(debugger->visit, wishes[i].state, wishes[i].is_intact);
    if (wishes[i].state == VISIT_HELD)
      visit_print_reason(debugger->visit);
  }
}

static void answer_threads(const struct debugger *debugger, char **arguments) {
  (void)arguments;
  struct session session = join_run(debugger);
  standing_print(&session);
}

static void answer_waits(const struct debugger *debugger, char **arguments) {
  (void)arguments;
  struct session session = join_run(debugger);
  standing_print_waits(&session);
}

// What the script cannot find in a runtime without debug information, as JSON.
static void answer_layout(const struct debugger *debugger, char **arguments) {
  (void)arguments;
  struct session session = join_run(debugger);
  const struct session_report *report = &session.steering[debugger->process->rank]->report;
  json_object *layout = json_object_new_object();
  json_object *lanes = json_object_new_array();
  json_set(layout, "ticks_offset", json_object_new_int64(report->ticks_offset));
  json_set(layout, "self_offset", json_object_new_int64(report->self_offset));
  json_set(layout, "lanes", lanes);
  for (uint32_t index = 0; index < report->lane_count; index++) {
    const struct session_lane *lane = &report->lanes[index];
    json_object *entry = json_object_new_object();
    json_set_number(entry, "position_address", lane->position_address);
    json_set_number(entry, "ticks_address", lane->state == LANE_ENDED ? 0 : lane->ticks_address);
    json_object_array_add(lanes, entry);
  }
  puts(json_object_to_json_string(layout));
}

// ADDRESS VALUE LANE...: the value in base 64; each lane as POSITION, with a + if it may be beyond that.
static void answer_writer(const struct debugger *debugger, char **arguments) {
  struct session session = join_run(debugger);
  gsize size = 0;
  g_autofree guchar *value = g_base64_decode(arguments[1], &size);
  if (size > SESSION_WATCH_SIZE)
    command_fail(STATUS_USAGE, "that is %zu bytes, and at most %d can be asked about; name a part of it",
                 size, SESSION_WATCH_SIZE);
  struct session_watch watch = {.address = number_of(arguments[0]), .size = size};
  memcpy(watch.seen_value, value, size);
  g_autoptr(GArray) lanes = g_array_new(false, false, sizeof(struct writer_lane));
  for (char **text = arguments + 2; *text && lanes->len < LOG_MAX_LANES; text++) {
    struct writer_lane lane = {number_of(*text), g_str_has_suffix(*text, "+")};
    g_array_append_val(lanes, lane);
  }
  writer_print(debugger, &session, &watch, lanes);
}

static const struct {
  const char *name;
  guint least_arguments;
  void (*answer)(const struct debugger *debugger, char **arguments);
} questions[] = {
    {"event", 1, answer_event},     {"earlier", 2, answer_earlier}, {"goal", 1, answer_goal},
    {"threads", 0, answer_threads}, {"waits", 0, answer_waits},     {"layout", 0, answer_layout},
    {"writer", 3, answer_writer},   {"crashes", 1, answer_crashes}, {"visit", 1, answer_visit},
};

void questions_answer(const struct debugger *debugger, const char *question) {
  g_auto(GStrv) words = g_strsplit(question, " ", -1);
  for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
    if (g_strv_length(words) > questions[i].least_arguments && g_str_equal(words[0], questions[i].name)) {
      questions[i].answer(debugger, words + 1);
      return;
    }
  }
  command_fail(STATUS_USAGE, "unknown question '%s'", question);
}
