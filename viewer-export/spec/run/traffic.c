// Finds messages between ranks or threads that are not neighbours.
#include "viewer-export/spec/run/checks.h"

struct traffic {
  const struct run *run;
  struct findings *findings;
  bool has_messages;
};

static void report(const struct traffic *traffic, struct finding_event event, const struct trace_site *site,
                   struct party from, struct party to) {
  const struct run *run = traffic->run;
  int sender = run_position(run, from);
  int receiver = run_position(run, to);
  g_autofree char *sender_name = run_name(run, from);
  g_autofree char *receiver_name = run_name(run, to);
  g_autofree char *key = g_strdup_printf("%s %s %u", sender_name, receiver_name, site->id);
  if (findings_repeat(traffic->findings, FINDING_topology, key))
    return;
  g_autofree char *shape = topology_describe(run->topology);
  struct finding *finding = NULL;
  if (sender < 0 || receiver < 0)
    finding = finding_new(FINDING_topology, "%s sends to %s, but %s is not in the %s", sender_name,
                          receiver_name, sender < 0 ? sender_name : receiver_name, shape);
  else
    finding = finding_new(FINDING_topology,
                          topology_allows(run->topology, receiver, sender)
                              ? "%s sends to %s, against the direction of the %s"
                              : "%s sends to %s, which is not its neighbour in the %s",
                          sender_name, receiver_name, shape);
  finding_add_location(finding, event, site, "%s sends", sender_name);
  findings_add_keyed(traffic->findings, finding, key);
}

static void test(struct traffic *traffic, const struct model_thread *thread, struct finding_event event,
                 const struct trace_site *site, struct party to) {
  const struct run *run = traffic->run;
  struct party from = party_of(thread);
  int receiver = run_position(run, to);
  bool is_to_itself = to.rank == from.rank && (!run->is_over_threads || to.thread == from.thread);
  traffic->has_messages = true;
  if (receiver != PARTY_UNKNOWN && !is_to_itself &&
      !topology_allows(run->topology, run_position(run, from), receiver))
    report(traffic, event, site, from, to);
}

static void take_message(void *context, sqlite3_stmt *row) {
  struct traffic *traffic = context;
  const struct model_thread *thread = run_read_thread(traffic->run, row, 0);
  test(traffic, thread,
       (struct finding_event){thread->recorded, (uint64_t)row_integer_or(row, 2, 0),
                              (uint64_t)row_integer_or(row, 3, 0)},
       run_read_site(traffic->run, row, 4),
       (struct party){(int32_t)row_integer_or(row, 6, PARTY_UNKNOWN), (int32_t)row_integer_or(row, 7, -1)});
}

// A condition is on messages, so it cannot choose among sends that nobody received.
static bool test_messages(struct traffic *traffic, GError **error) {
  const struct run *run = traffic->run;
  const struct spec_node *where = run->specification->shape.where;
  g_autoptr(GString) query = g_string_new("SELECT rank, thread, event_index, send_time, file, line, "
                                          "receiver, receiver_thread FROM messages WHERE ");
  condition_append(query, where, "1");
  if (!where)
    g_string_append(
        query, " UNION ALL SELECT rank, thread, event_index, start, file, line, destination, NULL FROM calls "
               "WHERE destination >= 0 AND event NOT IN (SELECT event FROM messages)");
  if (!run_query(run, g_string_append(query, " ORDER BY 4")->str, where, take_message, traffic, error))
    return false;
  for (guint i = 0; !where && i < run->occurrences->len; i++) {
    const struct occurrence *send = run_occurrence(run, i);
    if (send->needs_pair && !send->pair &&
        specification_event(run->specification, send->event)->direction == DIRECTION_SEND)
      test(traffic, send->thread, occurrence_event(send, send->begin), send->site, send->to.party);
  }
  return true;
}

bool check_traffic(const struct run *run, struct findings *findings, bool *has_matched, GError **error) {
  const struct spec_node *node = run->specification->shape.node;
  if (run->topology->misfit)
    findings_add_about(findings, FINDING_topology, SEVERITY_ERROR,
                       node ? node : run->specification->document->root, "%s", run->topology->misfit);
  if (!topology_relation(run->topology, "neighbour", NULL))
    return true;
  struct traffic traffic = {run, findings, false};
  if (!test_messages(&traffic, error))
    return false;
  if (!traffic.has_messages && node)
    findings_add_about(findings, FINDING_topology, SEVERITY_WARNING, node,
                       "the topology matches no event: the trace has no messages for it");
  *has_matched |= traffic.has_messages;
  return true;
}
