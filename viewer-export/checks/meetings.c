#include "viewer-export/checks/meetings.h"

#include "viewer-export/checks/signatures.h"

// In an intercommunicator, the root's neighbours do not know who it is.
enum { ROOT_UNKNOWN = -2 };

static const struct mpi_call *call_of(const struct attendance *attendance) {
  return attendance->request.posted;
}

static bool have_same_root(const struct attendance *first, const struct attendance *second) {
  return first->root == second->root || first->root == ROOT_UNKNOWN || second->root == ROOT_UNKNOWN;
}

static bool is_same_call(const struct attendance *first, const struct attendance *second) {
  return g_str_equal(call_name(call_of(first)), call_name(call_of(second)));
}

bool meetings_agree(const struct attendance *first, const struct attendance *second) {
  return is_same_call(first, second) && have_same_root(first, second);
}

// Takes the three texts over.
static void report(const struct history *history, enum severity severity, char *message,
                   const struct attendance *first, char *first_text, const struct attendance *second,
                   char *second_text) {
  g_autofree char *scope = history_name_scope(history, first->request.scope);
  struct finding *finding = finding_new(FINDING_collective_mismatch, "%s", message);
  finding->severity = severity;
  place_add(finding, &call_of(first)->place, "calls %s%s", call_name(call_of(first)), first_text);
  place_add(finding, &call_of(second)->place, "calls %s%s", call_name(call_of(second)), second_text);
  finding_add_note(finding, "It is collective call %u on %s.", first->meeting->number + 1, scope);
  findings_add(history->findings, finding);
  g_free(message);
  g_free(first_text);
  g_free(second_text);
}

static void report_arguments(const struct history *history, const char *what, const struct attendance *first,
                             const char *first_value, const struct attendance *second,
                             const char *second_value) {
  report(
      history, SEVERITY_ERROR,
      g_strdup_printf("the ranks give %s different %s", call_name(call_of(first)), what), first,
      g_strdup_printf(" with%s %s", *first_value ? "" : "out", *first_value ? first_value : second_value),
      second,
      g_strdup_printf(" with%s %s", *second_value ? "" : "out", *second_value ? second_value : first_value));
}

// False if they disagree.
static bool compare_calls(const struct history *history, const struct attendance *first,
                          const struct attendance *second) {
  if (!is_same_call(first, second)) {
    report(history, SEVERITY_ERROR,
           g_strdup_printf("%s meets %s", call_name(call_of(first)), call_name(call_of(second))), first,
           g_strdup(""), second, g_strdup(""));
    return false;
  }
  if (call_of(first)->is_wrong || call_of(second)->is_wrong)
    return true;
  if (!have_same_root(first, second)) {
    g_autofree char *first_root = g_strdup_printf("the root %d", first->root);
    g_autofree char *second_root = g_strdup_printf("the root %d", second->root);
    report_arguments(history, "roots", first, first_root, second, second_root);
    return false;
  }
  bool takes_no_part = first->root == ROOT_UNKNOWN || second->root == ROOT_UNKNOWN;
  if (!takes_no_part && !g_str_equal(first->operation, second->operation))
    report_arguments(history, "operations", first, first->operation, second, second->operation);
  else if (!g_str_equal(first->terms, second->terms))
    report_arguments(history, "arguments", first, first->terms, second, second->terms);
  return true;
}

static bool is_even(struct list shares) { return shares.count && shares.items[SHARE_PEER] == HISTORY_ANY; }

// Null if there is none for that rank, or there are several.
static const int64_t *find_share(struct list shares, const struct attendance *peer) {
  if (is_even(shares))
    return shares.items;
  const struct scope *scope = peer->meeting->scope;
  int64_t rank = history_member(scope, peer->member);
  size_t place = (size_t)peer->member * SHARE_ITEMS;
  if (!strstr(call_name(call_of(peer)), "eighbor") && place < shares.count && shares.items[place] == rank)
    return &shares.items[place];
  const int64_t *found = NULL;
  for (size_t i = 0; i < shares.count; i += SHARE_ITEMS) {
    if (shares.items[i + SHARE_PEER] == rank && found)
      return NULL;
    found = shares.items[i + SHARE_PEER] == rank ? &shares.items[i] : found;
  }
  return found;
}

static void compare_shares(const struct history *history, const struct attendance *sender,
                           const struct attendance *receiver) {
  const int64_t *sent = sender && receiver ? find_share(sender->sends, receiver) : NULL;
  const int64_t *expected = sent ? find_share(receiver->receives, sender) : NULL;
  if (!expected)
    return;
  const struct disagreement *types =
      signatures_compare(history->signatures, sent[SHARE_SIGNATURE], expected[SHARE_SIGNATURE],
                         MIN(sent[SHARE_BYTES], expected[SHARE_BYTES]));
  bool sizes_differ = sent[SHARE_BYTES] != expected[SHARE_BYTES];
  if (!types && !sizes_differ)
    return;
  g_autofree char *out = signatures_describe(history->signatures, sent[SHARE_SIGNATURE], sent[SHARE_BYTES]);
  g_autofree char *in =
      signatures_describe(history->signatures, expected[SHARE_SIGNATURE], expected[SHARE_BYTES]);
  const char *name = call_name(call_of(sender));
  report(history, sizes_differ ? SEVERITY_ERROR : types->severity,
         g_strdup_printf("%s sends %s where %s is expected", name, sizes_differ ? out : types->first,
                         sizes_differ ? in : types->second),
         sender, g_strdup_printf(", and sends %s to rank %u", out, call_rank(call_of(receiver))), receiver,
         g_strdup_printf(", and expects %s from rank %u", in, call_rank(call_of(sender))));
}

static const struct attendance *attendance_of(const struct meeting *meeting, int64_t rank) {
  int place = history_place_in(meeting->scope, rank);
  return place < 0 ? NULL : meeting->members[place];
}

// Shares that are the same for all peers need only be compared with one such share of the other side.
static void compare_data(const struct history *history, const struct meeting *meeting) {
  const struct scope *scope = meeting->scope;
  const struct attendance *senders[2] = {0};
  const struct attendance *receivers[2] = {0};
  for (guint i = scope->members->len; i-- > 0;) {
    const struct attendance *member = meeting->members[i];
    if (member && is_even(member->sends))
      senders[i < scope->second_group] = member;
    if (member && is_even(member->receives))
      receivers[i < scope->second_group] = member;
  }
  for (guint i = 0; i < scope->members->len; i++) {
    const struct attendance *member = meeting->members[i];
    bool other_group = scope->second_group && i >= scope->second_group;
    if (member && is_even(member->sends))
      compare_shares(history, member, receivers[other_group]);
    if (member && is_even(member->receives) && member != receivers[i < scope->second_group])
      compare_shares(history, senders[other_group], member);
    for (size_t k = 0; member && !is_even(member->receives) && k < member->receives.count; k += SHARE_ITEMS)
      compare_shares(history, attendance_of(meeting, member->receives.items[k]), member);
    for (size_t k = 0; member && !is_even(member->sends) && k < member->sends.count; k += SHARE_ITEMS) {
      const struct attendance *receiver = attendance_of(meeting, member->sends.items[k]);
      if (receiver && is_even(receiver->receives))
        compare_shares(history, member, receiver);
    }
  }
}

static void report_absence(const struct history *history, const struct attendance *present,
                           const struct rank_history *absent) {
  const struct mpi_call *call = call_of(present);
  g_autofree char *scope = history_name_scope(history, present->request.scope);
  struct finding *finding = finding_new(FINDING_collective_mismatch, "rank %u never joins %s on %s",
                                        absent->process->rank, call_name(call), scope);
  place_add(finding, &call->place, "calls %s", call_name(call));
  if (absent->finish)
    place_add(finding, &absent->finish->place, "calls MPI_Finalize instead");
  findings_add(history->findings, finding);
}

// False if the ranks are out of step from here on.
static bool check_meeting(const struct history *history, const struct meeting *meeting) {
  const struct scope *scope = meeting->scope;
  const struct attendance *first = NULL;
  for (guint i = 0; i < scope->members->len; i++)
    if (meeting->members[i] && (!first || first->root == ROOT_UNKNOWN))
      first = meeting->members[i];
  for (guint i = 0; first && i < scope->members->len; i++) {
    const struct rank_history *rank = history_rank(history, history_member(scope, i));
    if (meeting->members[i] && !compare_calls(history, first, meeting->members[i]))
      return false;
    if (!meeting->members[i] && history_is_gone(rank)) {
      report_absence(history, first, rank);
      return false;
    }
  }
  compare_data(history, meeting);
  return true;
}

void meetings_check(const struct history *history) {
  g_autoptr(GList) scopes = history_list_scopes(history);
  for (const GList *item = scopes; item; item = item->next) {
    const struct scope *scope = item->data;
    bool is_broken = false;
    for (guint i = 0; i < scope->meetings->len; i++) {
      struct meeting *meeting = scope->meetings->pdata[i];
      meeting->is_broken = is_broken = is_broken || !check_meeting(history, meeting);
    }
  }
}
