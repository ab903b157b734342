// Drafts a loop from the rank or thread with the most events, gives it all others that pass it, and so on.
#include "viewer-export/spec/draft/draft.h"
#include "viewer-export/spec/draft/folding.h"
#include "viewer-export/spec/run/course.h"

enum { MOST_LOOPS = 256 };

struct drafter {
  const struct run *run;
  GString *text;
  GStringChunk *words;
  GPtrArray *series; // for each member, a GPtrArray of its words
  GArray *waiting;   // positions without a loop
  guint loop_count;
  bool has_wildcards;
};

// A direction that has just this member, or else its number. Null if nothing tells who it is.
static char *name_peer(const struct topology *topology, int position, int peer) {
  if (peer < 0)
    return NULL;
  const struct relation *direction = topology_direction(topology, position, peer);
  if (direction && relation_peers(direction, position)->len == 1 && topology->kind != SHAPE_GRAPH)
    return g_strdup(direction->name);
  return g_strdup_printf("%u", topology_member(topology, (guint)peer)->number);
}

// A wildcard's sender may differ in the next run, and so may whom the answer goes to.
static void list_words(struct drafter *drafter) {
  const struct run *run = drafter->run;
  g_autofree int *askers = g_new0(int, run->topology->members->len + 1); // positions, from 1
  for (guint i = 0; i < run->occurrences->len; i++) {
    const struct occurrence *occurrence = run_occurrence(run, i);
    int position = run_position(run, party_of(occurrence->thread));
    if (position < 0)
      continue;
    const struct contact *contact =
        occurrence_contact(occurrence, specification_event(run->specification, occurrence->event)->direction);
    int peer = run_position(run, contact->party);
    g_autofree char *peer_name = NULL;
    if (peer >= 0 && askers[position] == peer + 1 && contact == &occurrence->to)
      peer_name = g_strdup("same");
    else if (!contact->is_chosen_by_run)
      peer_name = name_peer(run->topology, position, peer);
    // After several wildcards in a row, the last sender is a matter of chance.
    const GPtrArray *series = drafter->series->pdata[position];
    const char *name = run->specification->event_names[occurrence->event];
    bool is_repeat = series->len && g_str_equal(series->pdata[series->len - 1], name);
    askers[position] = contact->is_chosen_by_run && !is_repeat ? peer + 1 : 0;
    drafter->has_wildcards |= contact->is_chosen_by_run;
    g_autofree char *word = peer_name ? g_strdup_printf("%s(%s)", name, peer_name) : g_strdup(name);
    g_ptr_array_add(drafter->series->pdata[position], g_string_chunk_insert_const(drafter->words, word));
  }
}

// A call with MPI_PROC_NULL names no neighbour. It takes the word that another member with as many events has
// at that place, if that names a neighbour which this one lacks.
static void name_missing_peers(const struct drafter *drafter, guint position) {
  const struct topology *topology = drafter->run->topology;
  GPtrArray *series = drafter->series->pdata[position];
  for (guint side = 0; shape_is_lattice(topology->kind) && side < 2 * topology->lattice.dimensions; side++) {
    const struct relation *direction = topology->relations->pdata[side];
    const GArray *opposite = relation_peers(topology->relations->pdata[side ^ 1], (int)position);
    if (relation_peers(direction, (int)position) || !opposite)
      continue;
    const GPtrArray *other = drafter->series->pdata[g_array_index(opposite, int, 0)];
    g_autofree char *suffix = g_strdup_printf("(%s)", direction->name);
    for (guint i = 0; other->len == series->len && i < series->len; i++)
      if (g_str_has_prefix(other->pdata[i], series->pdata[i]) &&
          g_str_equal((char *)other->pdata[i] + strlen(series->pdata[i]), suffix))
        series->pdata[i] = other->pdata[i];
  }
}

// Any of the events that the members have, in any order.
static char *write_loosely(const struct drafter *drafter, const int *positions, guint count) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GString *pattern = g_string_new(NULL);
  for (guint i = 0; i < count; i++) {
    const GPtrArray *series = drafter->series->pdata[positions[i]];
    for (guint k = 0; k < series->len; k++) {
      int length = (int)strcspn(series->pdata[k], "(");
      if (g_hash_table_add(seen, g_strndup(series->pdata[k], (size_t)length)))
        g_string_append_printf(pattern, "%s%.*s", pattern->len ? " | " : "(", length,
                               (const char *)series->pdata[k]);
    }
  }
  if (!pattern->len)
    g_string_append_printf(pattern, "%s{0}", drafter->run->specification->event_names[0]);
  else
    g_string_append(pattern, ")*");
  return g_string_free(pattern, false);
}

// A word, where one fits, also holds for a run with more ranks.
static char *name_takers(const struct topology *topology, const GArray *takers) {
  if (takers->len == topology->members->len)
    return g_strdup("all");
  struct selection *numbers = selection_new();
  bool are_even = takers->len > 1;
  bool are_odd = are_even;
  for (guint i = 0; i < topology->members->len; i++) {
    uint32_t number = topology_member(topology, i)->number;
    bool takes = positions_contain(takers, (int)i);
    are_even &= takes == (number % 2 == 0);
    are_odd &= takes == (number % 2 == 1);
    if (takes)
      selection_add(numbers, number, number);
  }
  char *list = are_even || are_odd ? g_strdup(are_even ? "even" : "odd") : selection_format(numbers);
  selection_free(numbers);
  return list;
}

static void write_loop(struct drafter *drafter, const struct loop *loop, const GArray *takers) {
  const struct topology *topology = drafter->run->topology;
  g_autofree char *list = name_takers(topology, takers);
  g_string_append_printf(drafter->text, "  loop%u:\n    ranks: %s%s\n    pattern: %s\n",
                         ++drafter->loop_count, list,
                         topology->is_over_threads ? " # threads that have events, counted from 0" : "",
                         loop->pattern->node->text);
  g_autofree bool *is_named = flags_new(drafter->run->specification->events->len);
  for (guint i = 0; i < loop->pattern->events->len; i++)
    is_named[((const struct pattern_part *)loop->pattern->events->pdata[i])->name] = true;
  guint count = 0;
  for (guint i = 0; i < drafter->run->specification->events->len; i++)
    if (!is_named[i])
      g_string_append_printf(drafter->text, "%s%s", count++ ? ", " : "    forbid: [",
                             drafter->run->specification->event_names[i]);
  g_string_append(drafter->text, count ? "]\n" : "");
}

// Writes the loop for all that wait and pass it, if the leader does.
static bool offer(struct drafter *drafter, const char *pattern, int leader) {
  const struct specification *specification = drafter->run->specification;
  g_autoptr(GError) error = NULL;
  g_autofree bool *watches = memset(flags_new(specification->events->len), true, specification->events->len);
  struct spec_node node = {SPEC_TEXT, "draft", .text = pattern};
  struct loop loop = {&node,
                      pattern ? pattern_parse(&node, "event", specification->event_names, &error) : NULL,
                      .watches = watches};
  g_autoptr(GPtrArray) courses = courses_new();
  g_autoptr(GArray) takers = g_array_new(false, false, sizeof(int));
  g_autoptr(GArray) others = g_array_new(false, false, sizeof(int));
  bool is_followed = loop.pattern && loop_follow(drafter->run, &loop, drafter->waiting, courses, &error);
  for (guint i = 0; is_followed && i < courses->len; i++) {
    const struct course *course = courses->pdata[i];
    g_array_append_val(course->departure ? others : takers, course->position);
  }
  bool is_taken = is_followed && positions_contain(takers, leader);
  if (is_taken) {
    write_loop(drafter, &loop, takers);
    g_array_append_vals(g_array_set_size(drafter->waiting, 0), others->data, others->len);
  }
  g_clear_pointer(&loop.pattern, pattern_free);
  return is_taken;
}

static void draft_next(struct drafter *drafter) {
  const int *waiting = (const void *)drafter->waiting->data;
  guint best = 0;
  GPtrArray *const *series = (GPtrArray **)drafter->series->pdata;
  for (guint i = 0; i < drafter->waiting->len; i++)
    best = series[waiting[i]]->len > series[waiting[best]]->len ? i : best;
  int leader = waiting[best];
  bool is_last = drafter->loop_count + 1 >= MOST_LOOPS;
  g_autofree char *exact = is_last || !series[leader]->len
                               ? NULL
                               : folding_write((const char **)series[leader]->pdata, series[leader]->len,
                                               drafter->has_wildcards ? "*" : "+");
  if (offer(drafter, exact, leader))
    return;
  g_autofree char *loose =
      write_loosely(drafter, is_last ? waiting : &leader, is_last ? drafter->waiting->len : 1);
  if (!offer(drafter, loose, leader))
    g_array_remove_index(drafter->waiting, best);
}

void draft_loops(const struct run *run, GString *text) {
  g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(int));
  for (int i = 0; i < (int)run->topology->members->len; i++) {
    g_ptr_array_add(series, g_ptr_array_new());
    g_array_append_val(waiting, i);
  }
  struct drafter drafter = {run, g_string_append(text, "loops:\n"), g_string_chunk_new(256), series,
                            .waiting = waiting};
  list_words(&drafter);
  for (guint i = 0; i < series->len; i++)
    name_missing_peers(&drafter, i);
  while (waiting->len)
    draft_next(&drafter);
  g_string_chunk_free(drafter.words);
}
