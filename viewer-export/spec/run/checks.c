// Reports loops, and whatever in a file matches nothing.
#include "viewer-export/spec/run/checks.h"

#include "viewer-export/spec/file/nearest.h"
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/trace/outcome.h"

struct finding *findings_add_about(struct findings *findings, enum finding_kind kind, enum severity severity,
                                   const struct spec_node *node, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  struct finding *finding = finding_new(kind, "%s", message);
  finding->severity = severity;
  finding_add_location(finding, (struct finding_event){0},
                       &(struct trace_site){node->path, "", .line = node->line, node->column, .id = 1},
                       "in the spec file");
  g_autofree char *key = g_strdup_printf("%u about %s", findings->list->len, message);
  findings_add_keyed(findings, finding, key);
  return finding;
}

static bool has_events(const struct run *run, const struct loop *loop) {
  for (guint i = 0; i < run->specification->events->len; i++)
    if (loop->watches[i] && run->counts[i])
      return true;
  return false;
}

static bool names_peers(const struct loop *loop) {
  for (guint i = 0; i < loop->pattern->events->len; i++)
    if (((const struct pattern_part *)loop->pattern->events->pdata[i])->peer)
      return true;
  return false;
}

static bool follow(const struct run *run, const struct loop *loop, GPtrArray *courses,
                   struct findings *findings, GError **error) {
  const char *name = loop->name->text;
  if (run->topology->misfit &&
      (names_peers(loop) || loop->roles || (loop->ranks && g_ascii_isalpha(*loop->ranks->text)))) {
    findings_skip(findings, FINDING_BIT(loop), "loop '%s' needs the topology, which does not fit the run",
                  name);
    return true;
  }
  guint earlier_count = courses->len;
  if (!loop_follow(run, loop, NULL, courses, error))
    return false;
  const char *untimed = run_find_untimed(run, run->occurrences, loop->watches);
  if (!has_events(run, loop))
    findings_add_about(findings, FINDING_loop, SEVERITY_ERROR, loop->name,
                       "loop '%s' matches no event of the trace", name);
  else if (untimed)
    findings_add_about(
        findings, FINDING_loop, SEVERITY_ERROR, loop->name,
        "loop '%s' cannot be checked: %s was so frequent that the recorder stopped timing it; record "
        "with PARTRACE_OPTIONS=functions=%s",
        name, untimed, untimed);
  else if (courses->len == earlier_count)
    findings_add_about(findings, FINDING_loop, SEVERITY_WARNING, loop->name,
                       "loop '%s' is for no rank or thread of the trace", name);
  else
    return true;
  g_ptr_array_set_size(courses, (gint)earlier_count);
  return true;
}

GPtrArray *run_follow_loops(const struct run *run, struct findings *findings, GError **error) {
  g_autoptr(GPtrArray) courses = courses_new();
  for (guint i = 0; i < run->specification->loops->len; i++)
    if (!follow(run, &g_array_index(run->specification->loops, struct loop, i), courses, findings, error))
      return NULL;
  return g_steal_pointer(&courses);
}

// A process that died leaves others in the middle of their patterns, though its own may be whole.
static const struct trace_process *find_earlier_failure(const struct run *run, const struct course *course) {
  const struct trace_process *failed = outcome_first_failure(run->trace);
  const struct trace_process *own = course->thread->recorded->process;
  if (!failed || !failed->ending || failed == own || !course->departure->is_end)
    return NULL;
  // The log of one that was killed ends with its last event, which may be long before.
  return !own->ending || failed->ending->time < course->departure->time ? failed : NULL;
}

static void describe_first(const struct run *run, const struct course *course, struct finding *finding) {
  const struct trace_process *failed = find_earlier_failure(run, course);
  g_autofree char *failure = failed ? outcome_describe(failed) : NULL;
  g_autofree char *message = finding->message;
  finding->message = failed ? g_strdup_printf("%s; before that, rank %u %s", message, failed->rank, failure)
                            : g_strconcat(message, "; this departure came first causally", NULL);
  const struct occurrence *at = course->departure->at;
  if (at && !at->is_call && g_str_has_suffix(course->departure->found, " with no peer") &&
      !specification_event(run->specification, at->event)->is_declared)
    finding_add_note(finding,
                     "This event passes no MPI message. For it to have peers all the same, declare it "
                     "with `as: send` or `as: receive`.");
  if (run->inlined)
    finding_add_note(
        finding,
        "%s was inlined, so its calls were inferred from the wrapped calls in it. For exact ones, "
        "declare it noinline.",
        run->inlined);
}

static void report_departure(const struct run *run, const struct course *course, const GPtrArray *departed,
                             struct findings *findings) {
  g_autofree char *what = g_strdup_printf("loop '%s'", course->name->text);
  struct finding *finding = course_describe(course, run, FINDING_loop, what);
  const struct course *earlier = course->departure->cause ? course->departure->cause : departed->pdata[0];
  g_autofree char *other = course_name(run, earlier);
  if (course == departed->pdata[0]) {
    describe_first(run, course, finding);
  } else if (course->departure->cause) {
    finding_add_note(finding, "The departure of %s happened before this one, and may have caused it.", other);
  } else {
    finding_add_note(
        finding,
        "This came later than the departure of %s, though no message leads here from another departure.",
        other);
  }
  g_autofree char *key =
      g_strdup_printf("%d.%d %s", course->who.rank, course->who.thread, course->name->text);
  findings_add_keyed(findings, finding, key);
}

static bool check_loops(const struct run *run, struct findings *findings, bool *has_matched, GError **error) {
  g_autoptr(GPtrArray) courses = run_follow_loops(run, findings, error);
  if (!courses)
    return false;
  g_autoptr(GPtrArray) departed = g_ptr_array_new();
  guint cut_short = 0;
  for (guint i = 0; i < courses->len; i++) {
    struct course *course = courses->pdata[i];
    cut_short += course->is_cut_short;
    *has_matched |= course->last != NULL;
    if (course->departure)
      g_ptr_array_add(departed, course);
  }
  if (cut_short)
    findings_skip(findings, FINDING_BIT(loop), "%u %s in the middle of a pattern, before the program did",
                  cut_short, cut_short == 1 ? "log ends" : "logs end");
  if (!departures_order(run, departed, error))
    return false;
  for (guint i = 0; i < departed->len; i++)
    report_departure(run, departed->pdata[i], departed, findings);
  return true;
}

static void take_name(void *names, sqlite3_stmt *row) { g_ptr_array_add(names, g_strdup(row_text(row, 0))); }

static bool explain_absence(const struct run *run, const struct named_event *event, struct finding *finding,
                            GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (enum table_id table = 0; table < TABLE_COUNT; table++) {
    const char *name = table_descriptions[table].name;
    g_autofree char *query = g_strdup_printf("SELECT name FROM %s UNION SELECT %s FROM %s", name,
                                             table_column_or(table, "category", "name"), name);
    if (event->tests[table] && table_has_column(table, "name") &&
        !run_query(run, query, NULL, take_name, names, error))
      return false;
  }
  for (guint i = names->len; i-- > 0;)
    if (!*(const char *)names->pdata[i])
      g_ptr_array_remove_index(names, i);
  g_ptr_array_add(names, NULL);
  if (!event->selector)
    return true;
  g_autofree char *nearest = nearest_words(event->selector->text, (const char **)names->pdata, 3);
  if (g_strv_contains((const char **)names->pdata, event->selector->text))
    finding_add_note(finding, "The trace has %s, but never as the condition asks.", event->selector->text);
  else if (nearest)
    finding_add_note(
        finding,
        "The nearest names in the trace are %s. An inlined function is in it only if it makes wrapped calls.",
        nearest);
  return true;
}

static bool report_absent_events(const struct run *run, struct findings *findings, GError **error) {
  for (guint i = 0; i < run->specification->events->len; i++) {
    const struct named_event *event = specification_event(run->specification, i);
    if (!run->counts[i] && !event->is_forbidden &&
        !explain_absence(run, event,
                         findings_add_about(findings, FINDING_loop,
                                            run->occurrences->len ? SEVERITY_WARNING : SEVERITY_ERROR,
                                            event->name, "'%s' matches no event of the trace",
                                            event->name->text),
                         error))
      return false;
  }
  return true;
}

static bool has_errors(const struct findings *findings, guint first) {
  for (guint i = first; i < findings->list->len; i++)
    if (((const struct finding *)findings->list->pdata[i])->severity == SEVERITY_ERROR)
      return true;
  return false;
}

// A file with no topology leans on MPI's if its patterns name neighbours.
static bool uses_topology(const struct run *run) {
  bool is_used = run->specification->shape.node;
  for (guint i = 0; i < run->specification->loops->len; i++) {
    const GPtrArray *events = g_array_index(run->specification->loops, struct loop, i).pattern->events;
    for (guint k = 0; k < events->len; k++) {
      const char *peer = ((const struct pattern_part *)events->pdata[k])->peer;
      const struct relation *relation = peer ? topology_relation(run->topology, peer, NULL) : NULL;
      is_used |= relation && relation->peers;
    }
  }
  return is_used;
}

bool run_check(const struct run *run, struct findings *findings, GError **error) {
  const struct specification *specification = run->specification;
  guint first = findings->list->len;
  bool has_matched = (specification->places->len && !specification->order) ||
                     (!specification->loops->len && run->occurrences->len);
  if ((uses_topology(run) && !check_traffic(run, findings, &has_matched, error)) ||
      !report_absent_events(run, findings, error) || !check_loops(run, findings, &has_matched, error) ||
      !check_rules(run, findings, &has_matched, error) ||
      (specification->order && !check_order(run, findings, &has_matched, error)))
    return false;
  if (!has_matched && !has_errors(findings, first))
    findings_add_about(findings, specification->shape.node ? FINDING_topology : FINDING_user, SEVERITY_ERROR,
                       specification->document->root, "the specification matches no event of the trace");
  return true;
}
