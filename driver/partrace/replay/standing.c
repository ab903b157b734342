#include "driver/partrace/replay/standing.h"

#include "driver/partrace/command.h"
#include "driver/partrace/text.h"
#include "viewer-export/analysis/deadlocks.h"
#include "viewer-export/analysis/whereabouts.h"

static uint64_t count_events(const void *session, const struct trace_thread *thread) {
  return session_events_replayed(session, thread) ? session_events_shown(session, thread) : 0;
}

static GArray *find_places(const struct session *session) {
  struct selection *ranks = selection_new();
  for (guint i = 0; i < session->processes->len; i++) {
    uint32_t rank = ((const struct trace_process *)session->processes->pdata[i])->rank;
    selection_add(ranks, rank, rank);
  }
  GError *error = NULL;
  GArray *places = whereabouts_find(session->trace,
                                    &(struct whereabouts_query){ranks, true, count_events, session}, &error);
  command_check(error);
  selection_free(ranks);
  return places;
}

static void describe_place(GString *line, const struct whereabouts *place, uint64_t events) {
  bool is_in_call = place->activity == ACTIVITY_IN_CALL;
  const char *call = is_in_call ? place->call : place->last_call;
  if (call)
    text_append(g_string_append(line, is_in_call ? "in " : "after "), call, -1);
  if (place->site->id)
    text_append_site(g_string_append(line, call ? ", from " : "in "), place->site);
  if (!call && !place->site->id)
    g_string_append(line, events == 1 ? "at its start" : "outside any timed function");
  if (place->is_at_end)
    g_string_append(line, "; its recording ends here");
}

// `place` is null if the thread has ended.
static void print_thread(const struct trace_thread *thread, uint64_t events,
                         const struct whereabouts *place) {
  g_autofree char *event =
      g_strdup_printf("%u.%u:%" PRIu64, thread->process->rank, thread->number, events - 1);
  g_autoptr(GString) line = g_string_new(place ? NULL : "has ended");
  if (place)
    describe_place(line, place, events);
  printf("  %-12s %s\n", event, line->str);
}

void standing_print(const struct session *session) {
  g_autoptr(GArray) places = find_places(session);
  guint next = 0;
  bool has_any = false;
  for (guint i = 0; i < session->processes->len; i++) {
    const GPtrArray *threads = ((const struct trace_process *)session->processes->pdata[i])->threads;
    for (guint number = 0; number < threads->len; number++) {
      const struct trace_thread *thread = threads->pdata[number];
      bool has_place = next < places->len && g_array_index(places, struct whereabouts, next).thread == thread;
      const struct whereabouts *place = has_place ? &g_array_index(places, struct whereabouts, next++) : NULL;
      uint64_t events = count_events(session, thread);
      if (events)
        print_thread(thread, events, place);
      has_any |= events > 0;
    }
  }
  if (!has_any)
    puts("no thread has started");
}

static void append_thread(GString *text, const struct trace_thread *thread) {
  g_string_append_printf(text, "thread %u.%u", thread->process->rank, thread->number);
}

static void describe_wait(GString *text, const struct whereabouts *place, const struct session_lane *lane) {
  if (place->activity == ACTIVITY_IN_CALL) {
    text_append(g_string_append(text, " in "), place->call, -1);
    if (*place->detail)
      text_append(g_string_append(text, ": "), place->detail, -1);
    if (place->site->id)
      text_append_site(g_string_append(text, "; called from "), place->site);
  }
  if (!lane || lane->state != LANE_WAITING)
    return;
  const struct trace_thread *awaited = trace_find_edge_thread(
      place->thread->process, (struct edge){lane->awaited_lane, lane->awaited_position - 1});
  if (awaited)
    append_thread(g_string_append(text, text->len ? "; the recorded order has it follow "
                                                  : " for its recorded turn after "),
                  awaited);
}

static void print_deadlock(const GPtrArray *cycle) {
  g_autoptr(GString) line = g_string_new("deadlock:");
  for (guint i = 0; i <= cycle->len; i++)
    append_thread(g_string_append(line, i ? " -> " : " "), cycle->pdata[i < cycle->len ? i : 0]);
  puts(line->str);
}

void standing_print_waits(const struct session *session) {
  g_autoptr(GArray) places = find_places(session);
  bool has_any = false;
  for (guint i = 0; i < places->len; i++) {
    const struct whereabouts *place = &g_array_index(places, struct whereabouts, i);
    g_autoptr(GString) text = g_string_new(NULL);
    describe_wait(text, place, session_lane_of(session, place->thread));
    if (text->len)
      printf("thread %u.%u waits%s\n", place->thread->process->rank, place->thread->number, text->str);
    has_any |= text->len > 0;
  }
  g_autoptr(GPtrArray) cycles = deadlocks_find(places);
  for (guint i = 0; i < cycles->len; i++)
    print_deadlock(cycles->pdata[i]);
  if (!has_any)
    puts("no thread waits");
}
