// Pairs declared sends and receives: in each channel, first in, first out.
#include "viewer-export/spec/run/run.h"
#include "viewer-export/tables/cells.h"

struct half {
  const char *channel; // equal texts are one object
  struct party sender; // these two are zero unless the other side names them
  struct party receiver;
  bool is_receive;
  struct occurrence *occurrence;
};

static int compare_channels(const struct half *a, const struct half *b) {
  if (a->channel != b->channel)
    return (uintptr_t)a->channel < (uintptr_t)b->channel ? -1 : 1;
  int order = memcmp(&a->sender, &b->sender, sizeof a->sender);
  return order ? order : memcmp(&a->receiver, &b->receiver, sizeof a->receiver);
}

static int compare_halves(const void *first, const void *second) {
  const struct half *a = first;
  const struct half *b = second;
  int order = compare_channels(a, b);
  if (order || a->is_receive != b->is_receive)
    return order ? order : a->is_receive - b->is_receive;
  return (a->occurrence->moment > b->occurrence->moment) - (a->occurrence->moment < b->occurrence->moment);
}

static bool all_name_peers(const struct specification *specification, enum direction direction) {
  for (guint i = 0; i < specification->events->len; i++) {
    const struct named_event *event = specification_event(specification, i);
    if (event->is_declared && event->direction == direction && !event->peer)
      return false;
  }
  return true;
}

static struct party coarsen(const struct run *run, struct party party) {
  return (struct party){party.rank, run->is_over_threads ? party.thread : -1};
}

static GArray *list_halves(const struct run *run) {
  bool knows_receivers = all_name_peers(run->specification, DIRECTION_SEND);
  bool knows_senders = all_name_peers(run->specification, DIRECTION_RECEIVE);
  GArray *halves = g_array_new(false, false, sizeof(struct half));
  for (guint i = 0; i < run->occurrences->len; i++) {
    struct occurrence *occurrence = run_occurrence(run, i);
    const struct named_event *event = specification_event(run->specification, occurrence->event);
    struct half half = {occurrence->channel, .is_receive = event->direction == DIRECTION_RECEIVE, occurrence};
    struct contact *contact = half.is_receive ? &occurrence->from : &occurrence->to;
    if (event->peer && contact->party.rank == PARTY_NOBODY)
      occurrence->needs_pair = false;
    if (!occurrence->needs_pair)
      continue;
    if (!event->peer)
      *contact = (struct contact){{PARTY_UNKNOWN, -1}, .is_chosen_by_run = half.is_receive};
    if (knows_senders)
      half.sender = coarsen(run, half.is_receive ? contact->party : party_of(occurrence->thread));
    if (knows_receivers)
      half.receiver = coarsen(run, half.is_receive ? party_of(occurrence->thread) : contact->party);
    if (!half.is_receive || !occurrence->is_unfinished)
      g_array_append_val(halves, half);
  }
  g_array_sort(halves, compare_halves);
  return halves;
}

static struct cell cell_if_known(int64_t value) { return value < 0 ? (struct cell){0} : cell_integer(value); }

static void add_message(const struct run *run, struct inserter *inserter, const struct occurrence *send,
                        GError **error) {
  const struct occurrence *receive = send->pair;
  inserter_add(inserter,
               &(struct messages_row){
                   .event = cell_event(send->thread, send->index),
                   .rank = cell_integer(send->thread->rank),
                   .thread = cell_integer(send->thread->recorded->number),
                   .event_index = cell_count(send->index),
                   .sender = cell_integer(send->thread->rank),
                   .receiver = cell_integer(receive->thread->rank),
                   .receiver_thread = cell_integer(receive->thread->recorded->number),
                   .tag = cell_if_known(send->tag),
                   .communicator = cell_text(send->channel),
                   .sent_bytes = cell_if_known(send->bytes),
                   .posted_bytes = cell_if_known(receive->bytes),
                   .send_time = cell_count(send->moment),
                   .post_time = cell_count(receive->begin),
                   .receive_time = cell_count(receive->from.arrival),
                   .duration = cell_count(receive->from.arrival - send->moment),
                   .send_call = cell_text(run->specification->event_names[send->event]),
                   .site = cell_site(send->site),
                   .file = cell_text(send->site->file),
                   .line = cell_line(send->site),
                   .function = cell_text(send->site->function),
                   .receive_event = cell_event(receive->thread, receive->index),
                   .receive_call = cell_text(run->specification->event_names[receive->event]),
                   .receive_site = cell_site(receive->site),
                   .receive_file = cell_text(receive->site->file),
                   .receive_line = cell_line(receive->site),
                   .post_site = cell_site(receive->site),
                   .post_event = cell_event(receive->thread, receive->index),
               },
               error);
}

static void pair(struct occurrence *send, struct occurrence *receive) {
  send->pair = receive;
  receive->pair = send;
  send->to.party = party_of(receive->thread);
  receive->from.party = party_of(send->thread);
  receive->from.arrival = MAX(receive->moment, send->moment);
}

bool run_pair_declared(struct run *run, GError **error) {
  g_autoptr(GArray) halves = list_halves(run);
  const struct half *all = (const void *)halves->data;
  sqlite3 *database = tables_database(run->tables);
  struct inserter inserter;
  sqlite3_exec(database, "BEGIN", NULL, NULL, NULL);
  inserter_open(&inserter, database, TABLE_messages, error);
  for (guint first = 0, end = 0; first < halves->len; first = end) {
    guint sends = 0;
    for (; end < halves->len && !compare_channels(&all[first], &all[end]); end++)
      sends += !all[end].is_receive;
    for (guint i = 0; i < sends && first + sends + i < end; i++) {
      pair(all[first + i].occurrence, all[first + sends + i].occurrence);
      add_message(run, &inserter, all[first + i].occurrence, error);
    }
  }
  inserter_close(&inserter);
  return !*error &&
         (sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK || cells_fail(database, error));
}
