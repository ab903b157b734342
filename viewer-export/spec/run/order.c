// Tests the order of a model's activities. A process passes if each of its threads follows the order alone,
// or if all do together.
#include "viewer-export/spec/file/activities.h"
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/function_names.h"
#include "viewer-export/spec/recorded_model.h"
#include "viewer-export/spec/run/checks.h"

struct order {
  const struct run *run;
  const struct pattern *pattern;
  const struct spec_node *activities;
  const char **names;
  guint count;
  bool *may_overlap; // a square
  GArray *instances; // of struct occurrence
  bool has_regions;  // else timed functions stand in for them
};

// An activity's instances since one that may not overlap it began. Threads share that phase, so it counts as
// often as its busiest thread runs it.
struct phase {
  const struct occurrence *longest; // the one that ends last
  GHashTable *counts;               // by thread
  guint most;
};

static guint name_at(const struct order *order, guint event) {
  return ((const struct pattern_part *)order->pattern->events->pdata[event])->name;
}

static void find_overlaps(struct order *order) {
  for (guint i = 0; i < order->pattern->parts->len; i++) {
    const struct pattern_part *group = order->pattern->parts->pdata[i];
    for (guint k = 0; group->kind == PATTERN_ANY_ORDER && k < group->parts->len; k++) {
      const struct pattern_part *part = group->parts->pdata[k];
      for (guint a = part->first_event; a < part->end_event; a++)
        for (guint b = part->end_event; b < group->end_event; b++)
          order->may_overlap[name_at(order, a) * order->count + name_at(order, b)] =
              order->may_overlap[name_at(order, b) * order->count + name_at(order, a)] = true;
    }
  }
}

// A program that was built without the model may still have timed its functions.
static bool collect_activity(const struct order *order, guint number, GError **error) {
  const struct spec_node *name = order->activities->keys->pdata[number];
  char *regions = sqlite3_mprintf("kind = 'region' AND name = %Q", name->text);
  struct named_event event = {name, .tests[TABLE_calls] = regions};
  guint earlier_count = order->instances->len;
  bool is_sound = run_collect(order->run, &event, number, order->instances, error);
  sqlite3_free(regions);
  g_autoptr(GString) functions = g_string_new("kind = 'function' AND caller IS NOT name AND (0");
  const GArray *places = order->run->specification->places;
  for (guint i = 0, count = 0; i < places->len && count < SPEC_MAX_SELECTORS; i++) {
    const struct activity_place *place = &g_array_index(places, struct activity_place, i);
    if (place->name == name && place->kind == PARTRACE_PLACE_FUNCTION && ++count)
      condition_append_function(g_string_append(functions, " OR "), place->pattern);
  }
  event.tests[TABLE_calls] = g_string_append_c(functions, ')')->str;
  return is_sound && (order->instances->len > earlier_count ||
                      run_collect(order->run, &event, number, order->instances, error));
}

static bool is_activity(void *instance, struct matcher_item item) {
  return ((const struct occurrence *)instance)->event == item.event->name;
}

// Returns one that is still under way but should not be, or null.
static const struct occurrence *end_other_phases(const struct order *order, struct phase *phases,
                                                 const struct occurrence *instance) {
  const struct occurrence *intruder = NULL;
  for (guint other = 0; other < order->count; other++) {
    struct phase *phase = &phases[other];
    if (!phase->longest || other == instance->event ||
        order->may_overlap[other * order->count + instance->event])
      continue;
    intruder = phase->longest->end > instance->begin ? phase->longest : intruder;
    g_hash_table_unref(phase->counts);
    *phase = (struct phase){0};
  }
  return intruder;
}

static bool lengthens_phase(struct phase *phase, const struct occurrence *instance) {
  if (!phase->longest)
    phase->counts = g_hash_table_new(NULL, NULL);
  if (!phase->longest || instance->end > phase->longest->end)
    phase->longest = instance;
  guint count = GPOINTER_TO_UINT(g_hash_table_lookup(phase->counts, instance->thread)) + 1;
  g_hash_table_insert(phase->counts, (gpointer)instance->thread, GUINT_TO_POINTER(count));
  bool is_new = count > phase->most;
  phase->most = MAX(phase->most, count);
  return is_new;
}

static void take_instance(const struct order *order, struct course *course, struct phase *phases,
                          const struct occurrence *instance, GError **error) {
  const char *name = order->names[instance->event];
  const struct occurrence *intruder = end_other_phases(order, phases, instance);
  if (lengthens_phase(&phases[instance->event], instance) && !intruder &&
      course_step(course, order->pattern, instance, is_activity, (void *)instance, error) != MATCHER_FITS)
    course_depart(course, order->run, order->names, instance, g_strdup(name));
  if (!intruder)
    return;
  const char *other = order->names[intruder->event];
  course->last = intruder;
  course_depart(course, order->run, order->names, instance,
                g_strdup_printf("%s, which overlaps it; `%s & %s` would allow that", name, other, name));
  g_free(course->departure->expected);
  course->departure->expected = g_strdup_printf("the end of %s", other);
}

static struct course *follow(const struct order *order, const GPtrArray *instances, struct party who,
                             GPtrArray *courses, GError **error) {
  struct course *course =
      course_add(courses, order->run, order->pattern->node, who, matcher_new(order->pattern, NULL));
  struct phase *phases = g_new0(struct phase, order->count);
  for (guint i = 0; i < instances->len && course->matcher && !*error; i++)
    take_instance(order, course, phases, instances->pdata[i], error);
  course_finish(course, order->run, order->names);
  for (guint i = 0; i < order->count; i++)
    g_clear_pointer(&phases[i].counts, g_hash_table_unref);
  g_free(phases);
  return course;
}

static void report(const struct order *order, const GPtrArray *courses, struct findings *findings) {
  for (guint i = 0; i < courses->len; i++) {
    const struct course *course = courses->pdata[i];
    g_autofree char *key = g_strdup_printf("%d.%d", course->who.rank, course->who.thread);
    struct finding *finding =
        course->departure ? course_describe(course, order->run, FINDING_model, "the model's order") : NULL;
    if (finding && !order->has_regions)
      finding_add_note(finding,
                       "Timed functions stand in for the activities, and inlined ones are missing. "
                       "To be sure, build with -fparallel-trace-model=%s.",
                       order->pattern->node->path);
    if (finding)
      findings_add_keyed(findings, finding, key);
    else if (course->is_cut_short)
      findings_skip(findings, FINDING_BIT(model), "the log of rank %d ends before its program did",
                    course->who.rank);
  }
}

// `lists` has the instances of each of the process's threads, and `all` has them together.
static void check_process(const struct order *order, const struct model_thread *threads,
                          GPtrArray *const *lists, const GPtrArray *all, struct findings *findings,
                          GError **error) {
  g_autoptr(GPtrArray) together = courses_new();
  g_autoptr(GPtrArray) alone = courses_new();
  bool all_begin = follow(order, all, (struct party){(int32_t)threads->rank, -1}, together, error)->departure;
  for (guint i = 0; all_begin && i < threads->recorded->process->threads->len; i++)
    all_begin = !lists[i]->len || follow(order, lists[i], party_of(&threads[i]), alone, error)->last;
  report(order, all_begin && alone->len > 1 ? alone : together, findings);
}

static void check_processes(const struct order *order, struct findings *findings, GError **error) {
  const struct model *model = order->run->model;
  // For each thread, and then for the process whose first thread it is.
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  while (lists->len < 2 * model->thread_count)
    g_ptr_array_add(lists, g_ptr_array_new());
  GPtrArray **of_threads = (GPtrArray **)lists->pdata;
  GPtrArray **of_processes = of_threads + model->thread_count;
  for (guint i = 0; i < order->instances->len; i++) {
    struct occurrence *instance = &g_array_index(order->instances, struct occurrence, i);
    g_ptr_array_add(of_threads[instance->thread->index], instance);
    g_ptr_array_add(of_processes[instance->thread->index - instance->thread->position], instance);
  }
  for (size_t i = 0; i < model->thread_count && !*error; i++)
    if (of_processes[i]->len)
      check_process(order, &model->threads[i], &of_threads[i], of_processes[i], findings, error);
}

static bool was_inlined(const struct trace *trace, const char *function) {
  for (guint i = 0; i < trace->sites->len; i++) {
    const struct trace_site *site = trace->sites->pdata[i];
    if (site->inlined_at && function_name_fits(function, site->function))
      return true;
  }
  return false;
}

// Without the model's regions, only functions that were timed throughout can stand in.
static bool has_stand_ins(const struct order *order, const bool *is_ordered) {
  const GArray *places = order->run->specification->places;
  for (guint i = 0, number = 0; i < places->len; i++) {
    const struct activity_place *place = &g_array_index(places, struct activity_place, i);
    while (order->activities->keys->pdata[number] != place->name)
      number++;
    if (is_ordered[number] &&
        (place->kind != PARTRACE_PLACE_FUNCTION || was_inlined(order->run->trace, place->pattern)))
      return false;
  }
  return order->instances->len && !run_find_untimed(order->run, order->instances, NULL);
}

static bool is_instrumented(const struct order *order) {
  for (guint i = 0; i < order->instances->len; i++)
    if (!g_array_index(order->instances, struct occurrence, i).is_function)
      return true;
  struct spec_document *recorded = recorded_model_read(order->run->trace, NULL);
  if (!recorded)
    return false;
  spec_free(recorded);
  return true;
}

bool check_order(const struct run *run, struct findings *findings, bool *has_matched, GError **error) {
  const struct spec_node *activities =
      spec_get(spec_get(run->specification->document->root, "model"), "activities");
  guint count = spec_count(activities);
  g_autofree const char **names = spec_list_keys(activities);
  g_autofree bool *is_ordered = flags_new(count);
  g_autofree bool *may_overlap = flags_new((size_t)count * count);
  g_autoptr(GArray) instances = g_array_new(false, false, sizeof(struct occurrence));
  struct order order = {run,         run->specification->order, activities, names, count,
                        may_overlap, .instances = instances};
  find_overlaps(&order);
  for (guint i = 0; i < order.pattern->events->len; i++)
    is_ordered[name_at(&order, i)] = true;
  for (guint i = 0; i < count; i++)
    if (is_ordered[i] && !collect_activity(&order, i, error))
      return false;
  occurrences_sort(instances);
  order.has_regions = is_instrumented(&order);
  if (!order.has_regions && !has_stand_ins(&order, is_ordered)) {
    findings_skip(findings, FINDING_BIT(model),
                  "the trace lacks the model's activities; build with -fparallel-trace-model=%s",
                  order.pattern->node->path);
    return true;
  }
  *has_matched = true;
  if (!instances->len)
    findings_add_about(findings, FINDING_model, SEVERITY_ERROR, order.pattern->node,
                       "the model's order matches no event of the trace");
  check_processes(&order, findings, error);
  return !*error;
}
