#include "viewer-export/checks/message_races.h"

#include "viewer-export/checks/messages.h"

enum { MAX_RIVAL_LINES = 4 };

// The races of all receives at one site.
struct race_group {
  struct finding *finding;
  GPtrArray *rival_sites;
};

struct search {
  const struct history *history;
  const struct order *order;
  GPtrArray *channels;
  GHashTable *groups; // site -> struct race_group
};

static bool is_wildcard(const struct request *transfer) {
  return transfer->kind != REQUEST_SEND && transfer->peer == HISTORY_ANY && transfer->partner;
}

static bool is_ready(const struct request *transfer) {
  return transfer->kind == REQUEST_SEND && transfer->mode == SEND_READY && transfer->partner;
}

bool message_races_are_possible(const struct history *history) {
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++) {
    const GPtrArray *transfers = history->ranks[rank].transfers;
    for (guint i = 0; i < transfers->len; i++)
      if (is_wildcard(transfers->pdata[i]) || is_ready(transfers->pdata[i]))
        return true;
  }
  return false;
}

// A pending receive is also matched once a later one has taken a message that it would have accepted.
static uint32_t step_of_match(const GPtrArray *transfers, const struct request *receive) {
  enum { MAX_LOOK_AHEAD = 64 };
  uint32_t step = receive->completed ? receive->completed->end : HISTORY_NO_STEP;
  for (guint i = receive->order + 1; i < MIN(transfers->len, receive->order + MAX_LOOK_AHEAD); i++) {
    const struct request *later = transfers->pdata[i];
    if (later->posted->begin > step)
      break;
    if (later->kind != REQUEST_SEND && later->partner && later->completed &&
        messages_fit(later->partner, receive))
      step = MIN(step, later->completed->end);
  }
  return step;
}

static bool comes_too_late(const struct search *search, const struct request *receive, uint32_t matched_by,
                           const struct request *rival) {
  const struct request *send = receive->partner;
  if (receive->kind == REQUEST_RECEIVE && send->mode == SEND_SYNCHRONOUS && send->completed &&
      order_precedes(search->order, send->completed, send->completed->end, rival->posted))
    return true;
  return order_precedes(search->order, receive->posted, matched_by, rival->posted);
}

// Of each source, only the first message that earlier receives have left can be matched.
static const struct request *first_left(const struct search *search, const struct request *receive,
                                        uint32_t source) {
  struct channel *channel = messages_find_channel(search->channels, receive, (int32_t)source, receive->tag);
  for (; channel && channel->taken < channel->sends->len; channel->taken++) {
    const struct request *send = channel->sends->pdata[channel->taken];
    if (!send->partner || send->partner->order > receive->order)
      return send;
  }
  return NULL;
}

static struct race_group *new_group(const struct search *search, const struct request *receive) {
  g_autofree char *address = history_describe(search->history, receive);
  const struct mpi_call *sender = receive->partner->posted;
  struct finding *finding =
      finding_new(FINDING_message_race, "%s %s could have matched another rank's message",
                  call_name(receive->posted), address);
  finding->count = 0;
  place_add(finding, &receive->posted->place, "calls %s", call_name(receive->posted));
  place_add(finding, &sender->place, "sends the message that it got, in %s", call_name(sender));
  g_autofree char *key = g_strdup_printf("%u", receive->posted->place.site->id);
  findings_add_keyed(search->history->findings, finding, key);
  struct race_group *group = g_memdup2(&(struct race_group){finding, g_ptr_array_new()}, sizeof *group);
  g_hash_table_insert(search->groups, (gpointer)receive->posted->place.site, group);
  return group;
}

static void free_group(void *group) {
  g_ptr_array_unref(((struct race_group *)group)->rival_sites);
  g_free(group);
}

static void check_wildcard(const struct search *search, const GPtrArray *transfers,
                           const struct request *receive) {
  const struct scope *scope = history_find_scope(search->history, receive->scope);
  struct race_group *group = g_hash_table_lookup(search->groups, receive->posted->place.site);
  uint32_t matched_by = step_of_match(transfers, receive);
  bool has_rival = false;
  for (guint i = 0; i < scope->members->len; i++) {
    uint32_t source = history_member(scope, i);
    const struct request *rival =
        source == call_rank(receive->partner->posted) ? NULL : first_left(search, receive, source);
    if (!rival || comes_too_late(search, receive, matched_by, rival))
      continue;
    has_rival = true;
    group = group ? group : new_group(search, receive);
    const struct place *place = &rival->posted->place;
    if (group->rival_sites->len < MAX_RIVAL_LINES &&
        !g_ptr_array_find(group->rival_sites, place->site, NULL)) {
      g_ptr_array_add(group->rival_sites, (gpointer)place->site);
      place_add(group->finding, place, "sends a rival, in %s", call_name(rival->posted));
    }
  }
  if (has_rival)
    group->finding->count++;
}

// Ranks may also order themselves through a window, which the clocks do not see.
static void check_ready(const struct search *search, const struct request *send) {
  const struct mpi_call *receiver = send->partner->posted;
  if (order_precedes(search->order, receiver, receiver->begin, send->posted))
    return;
  struct finding *finding = finding_new(
      FINDING_call_order, "nothing makes sure that the receive is posted before the ready send of %s",
      call_name(send->posted));
  if (search->history->ranks[call_rank(send->posted)].window_calls->len)
    finding->severity = SEVERITY_WARNING;
  place_add(finding, &send->posted->place, "sends, in %s", call_name(send->posted));
  place_add(finding, &receiver->place, "posts the receive, in %s", call_name(receiver));
  findings_add(search->history->findings, finding);
}

void message_races_check(const struct history *history, const struct order *order) {
  g_autoptr(GPtrArray) channels = messages_list_channels(history, true);
  g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
  struct search search = {history, order, channels, groups};
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++) {
    const GPtrArray *transfers = history->ranks[rank].transfers;
    for (guint i = 0; i < transfers->len; i++) {
      if (is_wildcard(transfers->pdata[i]))
        check_wildcard(&search, transfers, transfers->pdata[i]);
      else if (is_ready(transfers->pdata[i]))
        check_ready(&search, transfers->pdata[i]);
    }
  }
}
