// Finds the rows that a file lists under `errors`.
#include "viewer-export/spec/run/checks.h"

enum {
  COLUMN_THREAD = 0,
  COLUMN_SITE = 2,
  COLUMN_INDEX = 4,
  COLUMN_TIME,
  COLUMN_RECEIVER,
  COLUMN_RECEIVE_SITE = COLUMN_RECEIVER + 2,
  COLUMN_RECEIVE_EVENT = COLUMN_RECEIVE_SITE + 2,
  COLUMN_RECEIVE_TIME,
  FIRST_SHOWN_COLUMN
};

struct search {
  const struct run *run;
  const struct error_rule *rule;
  struct findings *findings;
};

// Null if the same lines have broken the rule before.
static struct finding *start_finding(const struct search *search, const struct trace_site *site,
                                     const struct trace_site *other_site, const char *facts) {
  const struct error_rule *rule = search->rule;
  g_autofree char *key = g_strdup_printf("%u %u %s", site->id, other_site->id, rule->name->text);
  if (findings_repeat(search->findings, FINDING_user, key))
    return NULL;
  struct finding *finding =
      finding_new(FINDING_user, "%s: %s%s%s", rule->name->text, rule->description ? rule->description : "",
                  rule->description ? "; " : "", facts);
  finding->severity = rule->severity;
  finding->subject = g_strdup(rule->name->text);
  findings_add_keyed(search->findings, finding, key);
  return finding;
}

static void take_row(void *context, sqlite3_stmt *row) {
  const struct search *search = context;
  g_autoptr(GString) facts = g_string_new(NULL);
  for (int column = FIRST_SHOWN_COLUMN; column < sqlite3_column_count(row); column++)
    if (*row_text(row, column))
      g_string_append_printf(facts, "%s%s = %.200s", facts->len ? ", " : "", sqlite3_column_name(row, column),
                             row_text(row, column));
  const struct trace_site *site = run_read_site(search->run, row, COLUMN_SITE);
  const struct trace_site *receive_site = run_read_site(search->run, row, COLUMN_RECEIVE_SITE);
  struct finding *finding = start_finding(search, site, receive_site, facts->str);
  if (!finding)
    return;
  const struct model_thread *thread = run_read_thread(search->run, row, COLUMN_THREAD);
  const struct model_thread *receiver = run_read_thread(search->run, row, COLUMN_RECEIVER);
  int64_t index = row_integer_or(row, COLUMN_INDEX, -1);
  finding_add_location(finding,
                       (struct finding_event){thread && index >= 0 ? thread->recorded : NULL, (uint64_t)index,
                                              (uint64_t)row_integer_or(row, COLUMN_TIME, 0)},
                       site, receiver ? "the send" : "the first time");
  const char *colon = strchr(row_text(row, COLUMN_RECEIVE_EVENT), ':');
  if (receiver && colon)
    finding_add_location(finding,
                         (struct finding_event){receiver->recorded, g_ascii_strtoull(colon + 1, NULL, 10),
                                                (uint64_t)row_integer_or(row, COLUMN_RECEIVE_TIME, 0)},
                         receive_site, "the receive");
}

static bool mentions(const char *text, const char *column) {
  g_autofree char *word = g_strdup_printf("\\b%s\\b", column);
  return text && g_regex_match_simple(word, text, G_REGEX_CASELESS, 0);
}

// A finding shows who it concerns, and the columns that the condition names.
static char *write_query(const struct error_rule *rule) {
  enum table_id table = rule->table;
  const char *time = table_column_or(
      table, "start", table_column_or(table, "time", table_column_or(table, "send_time", "NULL")));
  const char *columns[] = {"rank",         "thread",       "file",          "line",
                           "event_index",  time,           "receiver",      "receiver_thread",
                           "receive_file", "receive_line", "receive_event", "receive_time"};
  GString *query = g_string_new("SELECT ");
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
    g_string_append_printf(query, "%s%s", i ? ", " : "", table_column_or(table, columns[i], "NULL"));
  const char *usual = table == TABLE_messages ? "sender receiver" : "rank name";
  for (const struct table_column *column = table_descriptions[table].columns; column->name; column++)
    if (mentions(usual, column->name) || mentions(rule->where ? rule->where->text : NULL, column->name) ||
        mentions(rule->is_about_pairs ? "peer tag" : rule->ready_condition, column->name))
      g_string_append_printf(query, ", \"%s\"", column->name);
  g_string_append_printf(query, " FROM %s WHERE (%s) AND ", table_descriptions[table].name,
                         rule->ready_condition ? rule->ready_condition : "1");
  condition_append(query, rule->where, "1");
  g_string_append_printf(query, " ORDER BY %d", COLUMN_TIME + 1);
  return g_string_free(query, false);
}

static void report_unpaired(const struct search *search) {
  const struct run *run = search->run;
  for (guint i = 0; i < run->occurrences->len; i++) {
    const struct occurrence *lonely = run_occurrence(run, i);
    if (!lonely->needs_pair || lonely->pair)
      continue;
    g_autofree char *name = run_name(run, party_of(lonely->thread));
    g_autofree char *facts =
        g_strdup_printf("%s of %s", run->specification->event_names[lonely->event], name);
    struct finding *finding = start_finding(search, lonely->site, lonely->site, facts);
    if (finding)
      finding_add_location(finding, occurrence_event(lonely, lonely->begin), lonely->site, "the first time");
  }
}

static void take_any(void *has_rows, sqlite3_stmt *row G_GNUC_UNUSED) { *(bool *)has_rows = true; }

bool check_rules(const struct run *run, struct findings *findings, bool *has_matched, GError **error) {
  for (guint i = 0; i < run->specification->rules->len; i++) {
    const struct error_rule *rule = &g_array_index(run->specification->rules, struct error_rule, i);
    struct search search = {run, rule, findings};
    g_autofree char *query = write_query(rule);
    const char *table = table_descriptions[rule->table].name;
    g_autofree char *probe = g_strdup_printf("SELECT 1 FROM %s LIMIT 1", table);
    bool has_rows = rule->is_about_pairs && run->occurrences->len;
    if (!run_query(run, query, rule->where, take_row, &search, error) ||
        !run_query(run, probe, NULL, take_any, &has_rows, error))
      return false;
    if (rule->is_about_pairs)
      report_unpaired(&search);
    if (!has_rows)
      findings_add_about(findings, FINDING_user, SEVERITY_WARNING, rule->name,
                         "'%s' matches no event: the trace has no %s", rule->name->text, table);
    *has_matched |= has_rows;
  }
  return true;
}
