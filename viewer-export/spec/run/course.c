#include "viewer-export/spec/run/course.h"

#include <inttypes.h>

static void free_course(void *data) {
  struct course *course = data;
  if (course->departure) {
    g_free(course->departure->when);
    g_free(course->departure->expected);
    g_free(course->departure->found);
  }
  g_free(course->departure);
  g_clear_pointer(&course->matcher, matcher_free);
  g_array_unref(course->iterations);
  g_free(course);
}

GPtrArray *courses_new(void) { return g_ptr_array_new_with_free_func(free_course); }

struct course *course_add(GPtrArray *courses, const struct run *run, const struct spec_node *name,
                          struct party who, struct matcher *matcher) {
  const struct trace_process *process = trace_find_process(run->trace, (uint32_t)who.rank);
  uint64_t number = (uint64_t)who.thread;
  if (who.thread < 0 && process && process->threads->len)
    number = ((const struct trace_thread *)process->threads->pdata[0])->number;
  struct course *course = g_new(struct course, 1);
  *course = (struct course){name,
                            who,
                            run->topology ? run_position(run, who) : PARTY_OUTSIDER,
                            model_find_thread(run->model, (uint32_t)who.rank, number),
                            g_array_new(false, false, sizeof(struct iteration)),
                            .matcher = matcher};
  g_ptr_array_add(courses, course);
  return course;
}

char *course_name(const struct run *run, const struct course *course) {
  return member_name((uint32_t)course->who.rank, course->who.thread, run->trace->rank_count > 1);
}

enum matcher_outcome course_step(struct course *course, const struct pattern *pattern,
                                 const struct occurrence *occurrence, matcher_test *test, void *context,
                                 GError **error) {
  course->pattern = pattern;
  enum matcher_outcome outcome = matcher_step(course->matcher, test, context);
  if (outcome == MATCHER_TOO_AMBIGUOUS)
    spec_fail(
        pattern->node, error,
        "this pattern can match the same events in too many ways (the limit is %d); avoid counts inside "
        "counts, and the same event in several parts of an any-order group",
        MATCHER_MAX_READINGS);
  if (outcome != MATCHER_FITS)
    return outcome;
  course->last = occurrence;
  GArray *iterations = course->iterations;
  if (matcher_iterations(course->matcher) > iterations->len)
    g_array_append_val(iterations, ((struct iteration){occurrence, occurrence->end}));
  if (iterations->len && matcher_is_in_loop(course->matcher)) {
    uint64_t *end = &g_array_index(iterations, struct iteration, iterations->len - 1).end;
    *end = MAX(*end, occurrence->end);
  }
  return outcome;
}

static char *write_item(const struct course *course, const struct run *run, const char *const *names,
                        struct matcher_item item) {
  const char *name = names[item.event->name];
  if (item.peer == MATCHER_NO_PEER)
    return NULL;
  if (item.peer >= 0) {
    g_autofree char *text = run_name(run, member_party(topology_member(run->topology, (guint)item.peer)));
    return g_strdup_printf("%s(%s)", name, text);
  }
  if (!item.event->peer)
    return g_strdup(name);
  const struct relation *relation = topology_relation(run->topology, item.event->peer, NULL);
  return relation && !relation_peers(relation, course->position)
             ? NULL
             : g_strdup_printf("%s(%s)", name, item.event->peer);
}

static char *write_expected(const struct course *course, const struct run *run, const char *const *names,
                            const GArray *items) {
  enum { MOST_LISTED = 8 };
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < items->len && texts->len <= MOST_LISTED; i++) {
    g_autofree char *text = write_item(course, run, names, g_array_index(items, struct matcher_item, i));
    if (text && !g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
      g_ptr_array_add(texts, texts->len < MOST_LISTED ? g_steal_pointer(&text) : g_strdup("others"));
  }
  if (matcher_may_end(course->matcher))
    g_ptr_array_add(texts, g_strdup("the end"));
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < texts->len; i++) {
    if (i)
      g_string_append(list, i + 1 < texts->len ? ", " : " or ");
    g_string_append(list, texts->pdata[i]);
  }
  return g_string_free(list, false);
}

static bool belongs_to_loop(const struct pattern *pattern, const struct occurrence *occurrence) {
  const struct pattern_part *loop = pattern->main_loop;
  for (guint i = loop->first_event; i < loop->end_event; i++)
    if (((const struct pattern_part *)pattern->events->pdata[i])->name == occurrence->event)
      return true;
  return false;
}

void course_depart(struct course *course, const struct run *run, const char *const *names,
                   const struct occurrence *at, char *found) {
  bool begins_iteration = false;
  g_autoptr(GArray) items = matcher_expect(course->matcher, &begins_iteration);
  bool has_left = at && begins_iteration && matcher_iterations(course->matcher) &&
                  matcher_may_end(course->matcher) && !belongs_to_loop(course->pattern, at);
  guint64 iteration = matcher_iterations(course->matcher) + (begins_iteration && !has_left);
  bool is_inside = !has_left && items->len && (begins_iteration || matcher_is_in_loop(course->matcher));
  course->departure = g_new(struct departure, 1);
  *course->departure = (struct departure){
      at, .time = at ? at->begin : 0,
      .when = iteration ? g_strdup_printf(" %s iteration %" PRIu64, is_inside ? "in" : "after", iteration)
                        : g_strdup(""),
      .expected = write_expected(course, run, names, items)};
  course->departure->found = found;
  g_clear_pointer(&course->matcher, matcher_free);
}

void course_finish(struct course *course, const struct run *run, const char *const *names) {
  const struct trace_thread *thread = course->thread ? course->thread->recorded : NULL;
  if (course->matcher && !matcher_may_end(course->matcher)) {
    course->is_cut_short = !thread || !run_is_whole(thread->process);
    const struct occurrence *last = course->last;
    if (thread && !course->is_cut_short) {
      course_depart(course, run, names, last,
                    last && last->is_unfinished
                        ? g_strdup_printf("that %s never returned", names[last->event])
                        : g_strdup("no further event"));
      course->departure->is_end = true;
      course->departure->time = course->who.thread < 0 ? thread->process->last_time : thread->last_time;
    }
  }
  g_clear_pointer(&course->matcher, matcher_free);
}

struct finding *course_describe(const struct course *course, const struct run *run, enum finding_kind kind,
                                const char *what) {
  const struct departure *departure = course->departure;
  g_autofree char *name = course_name(run, course);
  struct finding *finding = finding_new(kind, "%s departs from %s%s: expected %s, found %s", name, what,
                                        departure->when, departure->expected, departure->found);
  finding->subject = g_strdup(course->name->text);
  if (!departure->at) {
    const struct trace_thread *thread = course->thread->recorded;
    finding_add_location(finding,
                         (struct finding_event){thread, MAX(thread->event_count, 1) - 1, departure->time},
                         NULL, "%s ends", name);
    return finding;
  }
  finding_add_location(finding, occurrence_event(departure->at, departure->time), departure->at->site,
                       departure->is_end ? "the last event of %s that fits" : "%s departs", name);
  if (!departure->is_end && course->last && course->last != departure->at)
    finding_add_location(finding, occurrence_event(course->last, course->last->begin), course->last->site,
                         "its last event that fits")
        ->is_context = true;
  return finding;
}
