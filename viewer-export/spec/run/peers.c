// What the calls inside an event tell: the messages that a wrapper sends, or the lock of a queue.
#include "viewer-export/spec/run/run.h"

#include <inttypes.h>

enum step_kind { STEP_MESSAGE, STEP_LOCK, STEP_UNLOCK, STEP_POST, STEP_WAIT };

// A wrapped call.
struct step {
  enum step_kind kind;
  uint64_t index;
  uint64_t begin;
  uint64_t end;
  uint64_t object;
  struct contact to;
  struct contact from;
};

struct steps {
  const struct run *run;
  GArray **of_threads; // of struct step, in order
};

static void take_step(void *context, sqlite3_stmt *row) {
  const struct steps *steps = context;
  const struct model_thread *thread = run_read_thread(steps->run, row, 0);
  struct step step = {(enum step_kind)row_integer_or(row, 2, STEP_MESSAGE),
                      (uint64_t)row_integer_or(row, 3, 0),
                      (uint64_t)row_integer_or(row, 4, 0),
                      (uint64_t)row_integer_or(row, 5, 0),
                      g_ascii_strtoull(row_text(row, 6), NULL, 16),
                      {.party = {(int32_t)row_integer_or(row, 7, PARTY_NOBODY), -1}},
                      {{(int32_t)row_integer_or(row, 8, PARTY_NOBODY), -1},
                       .is_chosen_by_run = row_integer_or(row, 9, false)}};
  g_array_append_val(steps->of_threads[thread->index], step);
}

static bool read_steps(struct steps *steps, bool wants_locks, GError **error) {
  g_autofree char *query = g_strdup_printf(
      "SELECT rank, thread, CASE WHEN peer NOT NULL THEN %d WHEN NOT %d THEN NULL "
      "WHEN role IN ('lock', 'write_lock') AND result = 0 THEN %d "
      "WHEN role IN ('unlock', 'read_write_unlock') THEN %d WHEN role = 'semaphore_post' THEN %d "
      "WHEN role = 'semaphore_wait' AND result = 0 THEN %d END AS step, "
      "event_index, start, \"end\", object, iif(destination < 0, %d, destination), iif(source < 0, %d, "
      "source), "
      "any_source FROM calls WHERE step NOT NULL ORDER BY start",
      STEP_MESSAGE, wants_locks, STEP_LOCK, STEP_UNLOCK, STEP_POST, STEP_WAIT, PARTY_UNKNOWN, PARTY_UNKNOWN);
  return run_query(steps->run, query, NULL, take_step, steps, error);
}

// The first that begins at or after the time.
static guint find_step(const GArray *steps, uint64_t time) {
  guint low = 0;
  for (guint high = steps->len; low < high;) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(steps, struct step, middle).begin < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// The call that was under way at the time.
static struct step *step_around(const struct steps *steps, const struct model_thread *thread, uint64_t time) {
  const GArray *list = steps->of_threads[thread->index];
  guint after = find_step(list, time + 1);
  return after ? &g_array_index(list, struct step, after - 1) : NULL;
}

static void take_message(void *context, sqlite3_stmt *row) {
  const struct steps *steps = context;
  const struct model_thread *sender = run_read_thread(steps->run, row, 0);
  const struct model_thread *receiver = run_read_thread(steps->run, row, 2);
  uint64_t arrival = (uint64_t)row_integer_or(row, 6, 0);
  struct step *send = step_around(steps, sender, (uint64_t)row_integer_or(row, 4, 0));
  if (send && send->to.party.rank == (int32_t)receiver->rank)
    send->to.party = party_of(receiver);
  for (int column = 5; column <= 6; column++) {
    struct step *receive = step_around(steps, receiver, (uint64_t)row_integer_or(row, column, 0));
    if (receive && receive->from.party.rank == (int32_t)sender->rank) {
      receive->from.party = party_of(sender);
      receive->from.arrival = arrival;
    }
  }
}

static void inherit_messages(struct occurrence *occurrence, const struct step *step, const struct step *end) {
  struct contact to = {.party = {PARTY_NOBODY, -1}};
  struct contact from = to;
  for (; step != end; step++) {
    to = to.party.rank == PARTY_NOBODY ? step->to : to;
    from = from.party.rank == PARTY_NOBODY ? step->from : from;
  }
  if (to.party.rank == PARTY_NOBODY && from.party.rank == PARTY_NOBODY)
    return;
  occurrence->needs_pair = false;
  occurrence->is_exchange |= to.party.rank != PARTY_NOBODY && from.party.rank != PARTY_NOBODY;
  occurrence->to = to;
  occurrence->from = from;
}

// The first lock that it takes, whose last release orders it; else the semaphore that counts the items; else
// the lock that is held around it. 0 for none.
static uint64_t find_queue(struct occurrence *occurrence, bool sends, const struct step *before,
                           const struct step *step, const struct step *end) {
  uint64_t lock = 0;
  uint64_t semaphore = 0;
  for (; step != end; step++) {
    if (step->kind == STEP_LOCK && !lock)
      lock = step->object;
    else if (step->kind == STEP_UNLOCK && step->object == lock)
      occurrence->moment = step->begin;
    else if (sends ? step->kind == STEP_POST : step->kind == STEP_WAIT && !semaphore)
      semaphore = step->object;
  }
  if (lock || semaphore)
    return lock ? lock : semaphore;
  return before && before->kind == STEP_LOCK ? before->object : 0;
}

static void look_inside(const struct steps *steps, struct occurrence *occurrence, bool has_peers) {
  const struct named_event *event = specification_event(steps->run->specification, occurrence->event);
  const GArray *list = steps->of_threads[occurrence->thread->index];
  if (!list->len)
    return;
  const struct step *all = (const void *)list->data;
  const struct step *first = all + find_step(list, occurrence->begin);
  const struct step *end = all + find_step(list, occurrence->end);
  if (!event->peer)
    inherit_messages(occurrence, first, end);
  if (!occurrence->needs_pair)
    return;
  uint64_t queue =
      find_queue(occurrence, event->direction == DIRECTION_SEND, first == all ? NULL : first - 1, first, end);
  if (queue && !event->channel && !has_peers) {
    g_autofree char *name = g_strdup_printf("0x%" PRIx64 " of rank %u", queue, occurrence->thread->rank);
    occurrence->channel = g_string_chunk_insert_const(steps->run->texts, name);
  }
}

bool run_find_peers(struct run *run, GError **error) {
  bool has_declared = false;
  bool has_peers = false;
  for (guint i = 0; i < run->specification->events->len; i++) {
    const struct named_event *event = specification_event(run->specification, i);
    has_declared |= event->is_declared;
    has_peers |= event->is_declared && event->peer;
  }
  bool is_needed = has_declared || run->is_over_threads;
  for (guint i = 0; !is_needed && i < run->occurrences->len; i++)
    is_needed = !run_occurrence(run, i)->is_call || run_occurrence(run, i)->from.is_chosen_by_run;
  if (!is_needed)
    return true;

  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (size_t i = 0; i < run->model->thread_count; i++)
    g_ptr_array_add(lists, g_array_new(false, false, sizeof(struct step)));
  struct steps steps = {run, (GArray **)lists->pdata};
  if (!read_steps(&steps, has_declared, error) ||
      !run_query(
          run,
          "SELECT rank, thread, receiver, receiver_thread, send_time, post_time, receive_time FROM messages",
          NULL, take_message, &steps, error))
    return false;
  for (guint i = 0; i < run->occurrences->len; i++)
    look_inside(&steps, run_occurrence(run, i), has_peers);
  return true;
}
