// Follows a loop's pattern through the named events of each rank or thread that it is for.
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/run/course.h"

// What the peer of one event of the pattern means. With none of these, any will do.
struct wanted_peer {
  const struct relation *relation;
  GArray *listed; // positions, for a peer that is named outright
  bool is_same;   // as that of the event before
  bool is_each;
};

struct follower {
  const struct run *run;
  const struct loop *loop;
  GArray *peers;              // of struct wanted_peer, for each event of the pattern
  struct course **of_threads; // may hold nulls
  int *last_peers;            // by the index of a course's thread
  // The event in hand: an occurrence for each name that it has, and the half of it that counts.
  struct course *course;
  const struct occurrence *first;
  const struct occurrence *end;
  enum direction half;
  const struct contact *contact; // of the latest occurrence whose name the pattern asked for
};

static bool resolve_peer(const struct follower *follower, const struct pattern_part *event,
                         struct wanted_peer *wanted, GError **error) {
  const struct topology *topology = follower->run->topology;
  bool is_plural = false;
  wanted->relation = topology_relation(topology, event->peer, &is_plural);
  wanted->is_each = event->reach == PATTERN_EACH_PEER || (event->reach == PATTERN_AS_NAMED && is_plural);
  wanted->is_same = !wanted->relation && g_str_equal(event->peer, "same");
  if (wanted->relation || wanted->is_same)
    return true;
  struct spec_node word = *follower->loop->pattern->node;
  word.text = event->peer;
  wanted->listed = members_choose(topology->members, NULL, &word, NULL);
  if (wanted->listed) {
    g_array_sort(wanted->listed, positions_compare);
    return wanted->listed->len || spec_fail_inside(follower->loop->pattern->node, event->peer_offset, error,
                                                   "the topology has no member %.200s", event->peer);
  }
  g_autofree const char **names = topology_list_names(topology, false);
  if (!topology_relation(topology, "neighbour", NULL) && !follower->run->specification->shape.roles)
    return spec_fail_inside(
        follower->loop->pattern->node, event->peer_offset, error,
        "unknown neighbour '%.200s': the file has no topology, and the run made no Cartesian or "
        "graph communicator",
        event->peer);
  return spec_fail_unknown(follower->loop->pattern->node, event->peer_offset, "neighbour", event->peer, names,
                           error);
}

static const GArray *list_peers(const struct wanted_peer *wanted, int position) {
  return wanted->relation ? relation_peers(wanted->relation, position) : wanted->listed;
}

static struct matcher *make_matcher(const struct follower *follower, int position) {
  struct matcher_binding *bindings = g_new0(struct matcher_binding, follower->peers->len);
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (guint i = 0; i < follower->peers->len; i++) {
    const struct wanted_peer *wanted = &g_array_index(follower->peers, struct wanted_peer, i);
    bindings[i].is_optional = wanted->relation && !list_peers(wanted, position);
    bindings[i].each = wanted->is_each ? list_peers(wanted, position) : NULL;
    if (!wanted->is_each || !wanted->relation)
      continue;
    GArray *again = g_array_new(false, false, sizeof(int));
    g_ptr_array_add(lists, again);
    guint missing = topology_count_missing(follower->run->topology, wanted->relation, position, again);
    bindings[i].missing = missing - (missing && bindings[i].is_optional);
    bindings[i].again = again;
  }
  struct matcher *matcher = matcher_new(follower->loop->pattern, bindings);
  g_free(bindings);
  return matcher;
}

// A missing neighbour is skipped, or is called as MPI_PROC_NULL.
static bool peer_fits(const struct follower *follower, struct matcher_item item, int found) {
  const struct wanted_peer *wanted =
      &g_array_index(follower->peers, struct wanted_peer, item.event->first_event);
  const GArray *peers = list_peers(wanted, follower->course->position);
  if (!item.event->peer)
    return true;
  if (item.peer == MATCHER_NO_PEER || (wanted->relation && !peers))
    return found == PARTY_NOBODY;
  if (found == PARTY_NOBODY && wanted->relation && item.peer == MATCHER_ANY_PEER)
    return topology_count_missing(follower->run->topology, wanted->relation, follower->course->position,
                                  NULL);
  int last = follower->last_peers[follower->course->thread->index];
  if (found == PARTY_UNKNOWN || wanted->is_same)
    return found == PARTY_UNKNOWN || last == PARTY_UNKNOWN || found == last;
  return item.peer >= 0 ? found == item.peer : positions_contain(peers, found);
}

static enum direction direction_of(const struct follower *follower, const struct occurrence *occurrence) {
  enum direction own = specification_event(follower->run->specification, occurrence->event)->direction;
  return own ? own : follower->half;
}

static bool counts(const struct follower *follower, const struct occurrence *occurrence) {
  return follower->loop->watches[occurrence->event] &&
         (!follower->half || direction_of(follower, occurrence) == follower->half);
}

static bool is_item(void *context, struct matcher_item item) {
  struct follower *follower = context;
  for (const struct occurrence *each = follower->first; each != follower->end; each++)
    if (each->event == item.event->name && counts(follower, each)) {
      follower->contact = occurrence_contact(each, direction_of(follower, each));
      return peer_fits(follower, item, run_position(follower->run, follower->contact->party));
    }
  return false;
}

static char *write_found(const struct follower *follower, const struct occurrence *found) {
  const struct run *run = follower->run;
  const char *name = run->specification->event_names[found->event];
  const struct contact *contact = occurrence_contact(found, direction_of(follower, found));
  if (contact->party.rank < 0)
    return g_strconcat(name, follower->contact && contact->party.rank == PARTY_NOBODY ? " with no peer" : "",
                       NULL);
  g_autofree char *peer = run_name(run, contact->party);
  const struct relation *direction =
      topology_direction(run->topology, follower->course->position, run_position(run, contact->party));
  return direction ? g_strdup_printf("%s(%s) %s %s", name, direction->name,
                                     contact == &found->to ? "to" : "from", peer)
                   : g_strdup_printf("%s(%s)", name, peer);
}

static bool take_half(struct follower *follower, enum direction half, GError **error) {
  struct course *course = follower->course;
  const struct occurrence *found = follower->first;
  follower->half = half;
  follower->contact = NULL;
  while (found != follower->end && !counts(follower, found))
    found++;
  if (found == follower->end || !course->matcher)
    return true;
  enum matcher_outcome outcome =
      course_step(course, follower->loop->pattern, found, is_item, follower, error);
  const struct contact *contact = follower->contact;
  if (outcome == MATCHER_FITS && contact && contact->party.rank != PARTY_NOBODY)
    follower->last_peers[course->thread->index] = run_position(follower->run, contact->party);
  if (outcome == MATCHER_DEPARTS) {
    course_depart(course, follower->run, follower->run->specification->event_names, found,
                  write_found(follower, found));
    // Only the sender was wrong, and that showed when the message came.
    if (contact && contact->is_chosen_by_run)
      course->departure->time = MAX(course->departure->time, contact->arrival);
  }
  return outcome != MATCHER_TOO_AMBIGUOUS;
}

static bool take_events(struct follower *follower, GError **error) {
  const GArray *occurrences = follower->run->occurrences;
  for (guint first = 0, end = 0; first < occurrences->len; first = end) {
    const struct occurrence *all = run_occurrence(follower->run, 0);
    guint names = 0;
    for (; end < occurrences->len && all[end].begin == all[first].begin &&
           all[end].thread == all[first].thread && all[end].index == all[first].index &&
           all[end].site == all[first].site;
         end++)
      names += follower->loop->watches[all[end].event];
    follower->course = follower->of_threads[all[first].thread->index];
    follower->first = all + first;
    follower->end = all + end;
    bool has_halves = names > 1 && all[first].is_exchange;
    if (follower->course && names &&
        !(has_halves
              ? take_half(follower, DIRECTION_SEND, error) && take_half(follower, DIRECTION_RECEIVE, error)
              : take_half(follower, DIRECTION_NONE, error)))
      return false;
  }
  return true;
}

static void enrol(struct follower *follower, struct party who, GPtrArray *courses) {
  const struct run *run = follower->run;
  struct course *course =
      course_add(courses, run, follower->loop->name, who, make_matcher(follower, run_position(run, who)));
  const struct model_thread *end = run->model->threads + run->model->thread_count;
  for (const struct model_thread *thread = course->thread;
       thread && thread != end && thread->rank == course->thread->rank &&
       (who.thread < 0 || thread == course->thread);
       thread++)
    follower->of_threads[thread->index] = course;
}

static bool keep_chosen(bool *is_wanted, const GArray *members, const struct topology *topology,
                        const struct spec_node *node, GError **error) {
  g_autoptr(GArray) chosen = node ? members_choose(members, topology, node, error) : NULL;
  if (!chosen)
    return !node;
  g_array_sort(chosen, positions_compare);
  for (guint i = 0; i < members->len; i++)
    is_wanted[i] &= positions_contain(chosen, (int)i);
  return true;
}

// `threads` numbers threads as the trace does, and may name some that the topology lacks.
static bool enrol_threads(struct follower *follower, const bool *is_wanted, GPtrArray *courses,
                          GError **error) {
  const struct run *run = follower->run;
  g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
  for (size_t i = 0; i < run->model->thread_count; i++) {
    const struct trace_thread *thread = run->model->threads[i].recorded;
    g_array_append_val(members, ((struct member){thread->process->rank, thread->number, thread->name, true,
                                                 thread->number}));
  }
  g_autoptr(GArray) chosen = members_choose(members, NULL, follower->loop->threads, error);
  for (guint i = 0; chosen && i < chosen->len; i++) {
    struct party who = party_of(&run->model->threads[g_array_index(chosen, int, i)]);
    int position = run_position(run, who);
    if (position >= 0 ? is_wanted[position] : !follower->loop->ranks && !follower->loop->roles)
      enrol(follower, who, courses);
  }
  return chosen;
}

static bool enrol_all(struct follower *follower, const GArray *positions, GPtrArray *courses,
                      GError **error) {
  const struct topology *topology = follower->run->topology;
  const struct loop *loop = follower->loop;
  g_autofree bool *is_wanted = flags_new(topology->members->len);
  g_autoptr(GArray) by_rank = g_array_copy(topology->members);
  for (guint i = 0; i < topology->members->len; i++) {
    is_wanted[i] = !positions || positions_contain(positions, (int)i);
    if (follower->run->specification->shape.over == SHAPE_OVER_THREADS &&
        follower->run->trace->rank_count > 1)
      g_array_index(by_rank, struct member, i).number = topology_member(topology, i)->rank;
  }
  const struct spec_node *threads = loop->threads;
  bool names_members =
      threads && topology->is_over_threads &&
      (g_str_equal(threads->text, "all") || topology_relation(topology, threads->text, NULL));
  if (!keep_chosen(is_wanted, by_rank, topology, loop->ranks, error) ||
      !keep_chosen(is_wanted, topology->members, topology, loop->roles, error) ||
      !keep_chosen(is_wanted, topology->members, topology, names_members ? threads : NULL, error))
    return false;
  if (threads && !names_members)
    return enrol_threads(follower, is_wanted, courses, error);
  for (guint i = 0; i < topology->members->len; i++)
    if (is_wanted[i])
      enrol(follower, member_party(topology_member(topology, i)), courses);
  return true;
}

static void clear_peer(void *peer) { g_clear_pointer(&((struct wanted_peer *)peer)->listed, g_array_unref); }

bool loop_follow(const struct run *run, const struct loop *loop, const GArray *positions, GPtrArray *courses,
                 GError **error) {
  const GPtrArray *events = loop->pattern->events;
  g_autoptr(GArray) peers =
      g_array_set_size(g_array_new(false, true, sizeof(struct wanted_peer)), events->len);
  g_array_set_clear_func(peers, clear_peer);
  g_autoptr(GPtrArray) of_threads = g_ptr_array_new();
  g_ptr_array_set_size(of_threads, (gint)run->model->thread_count);
  g_autoptr(GArray) last_peers = g_array_new(false, false, sizeof(int));
  for (size_t i = 0; i < run->model->thread_count; i++)
    g_array_append_val(last_peers, (int){PARTY_NOBODY});
  struct follower follower = {run, loop, peers, (struct course **)of_threads->pdata,
                              .last_peers = (void *)last_peers->data};
  for (guint i = 0; i < events->len; i++) {
    const struct pattern_part *event = events->pdata[i];
    if (event->peer && !resolve_peer(&follower, event, &g_array_index(peers, struct wanted_peer, i), error))
      return false;
  }
  guint first = courses->len;
  if (!enrol_all(&follower, positions, courses, error) || !take_events(&follower, error))
    return false;
  for (guint i = first; i < courses->len; i++)
    course_finish(courses->pdata[i], run, run->specification->event_names);
  return true;
}
