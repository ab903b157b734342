// Finds the rows of the tables that a named event stands for.
#include "viewer-export/spec/run/run.h"

enum column {
  COLUMN_THREAD = 0,
  COLUMN_SITE = 2,
  COLUMN_INDEX = 4,
  COLUMN_BEGIN,
  COLUMN_END,
  COLUMN_KIND,
  COLUMN_ROLE,
  COLUMN_UNFINISHED,
  COLUMN_DESTINATION,
  COLUMN_SOURCE,
  COLUMN_ANY_SOURCE,
  COLUMN_PEER,
  COLUMN_CHANNEL,
  COLUMN_TAG,
  COLUMN_BYTES
};

struct collector {
  const struct run *run;
  const struct named_event *event;
  guint number;
  GArray *occurrences;
};

static int32_t clamp_number(int64_t number) { return (int32_t)CLAMP(number, PARTY_NOBODY, INT32_MAX); }

// A rank, a thread of the same rank, or a text RANK.THREAD.
static struct party read_peer(const struct run *run, sqlite3_stmt *row, const struct model_thread *thread) {
  bool is_text = sqlite3_column_type(row, COLUMN_PEER) == SQLITE_TEXT;
  int32_t number = clamp_number(row_integer_or(row, COLUMN_PEER, PARTY_NOBODY));
  const char *dot = is_text ? strchr(row_text(row, COLUMN_PEER), '.') : NULL;
  if (dot)
    return (struct party){number, clamp_number(g_ascii_strtoll(dot + 1, NULL, 10))};
  return run->is_over_threads && number >= 0 ? (struct party){(int32_t)thread->rank, number}
                                             : (struct party){number, -1};
}

static struct contact read_contact(sqlite3_stmt *row, enum column column) {
  int64_t rank = row_integer_or(row, column, INT64_MIN);
  if (rank == INT64_MIN)
    return (struct contact){.party = {PARTY_NOBODY, -1}};
  return (struct contact){.party = {rank < 0 ? PARTY_UNKNOWN : clamp_number(rank), -1}};
}

static void take_row(void *context, sqlite3_stmt *row) {
  const struct collector *collector = context;
  const struct named_event *event = collector->event;
  struct occurrence found = {
      run_read_thread(collector->run, row, COLUMN_THREAD),
      run_read_site(collector->run, row, COLUMN_SITE),
      .has_index = sqlite3_column_type(row, COLUMN_INDEX) != SQLITE_NULL,
      .index = (uint64_t)row_integer_or(row, COLUMN_INDEX, 0),
      .begin = (uint64_t)row_integer_or(row, COLUMN_BEGIN, 0),
      .end = (uint64_t)row_integer_or(row, COLUMN_END, 0),
      .to = read_contact(row, COLUMN_DESTINATION),
      .from = read_contact(row, COLUMN_SOURCE),
      .event = collector->number,
      .is_call = g_str_equal(row_text(row, COLUMN_KIND), "call"),
      .is_function = g_str_equal(row_text(row, COLUMN_KIND), "function"),
      .is_exchange = g_str_equal(row_text(row, COLUMN_ROLE), role_names[ROLE_mpi_send_receive]),
      .is_unfinished = row_integer_or(row, COLUMN_UNFINISHED, false),
      .tag = row_integer_or(row, COLUMN_TAG, -1),
      .bytes = row_integer_or(row, COLUMN_BYTES, -1),
  };
  const struct trace_process *process = found.thread ? found.thread->recorded->process : NULL;
  if (!process || (process->has_gap && found.begin >= process->tail_time))
    return;
  found.from.is_chosen_by_run = row_integer_or(row, COLUMN_ANY_SOURCE, false);
  found.needs_pair = event->is_declared && !g_str_has_prefix(row_text(row, COLUMN_ROLE), "mpi_");
  found.moment = event->direction == DIRECTION_RECEIVE ? found.end : found.begin;
  if (event->channel)
    found.channel = g_string_chunk_insert_const(collector->run->texts, row_text(row, COLUMN_CHANNEL));
  if (event->peer) {
    found.to = (struct contact){.party = read_peer(collector->run, row, found.thread)};
    found.from = found.to;
    found.is_exchange = false;
  }
  g_array_append_val(collector->occurrences, found);
}

static char *write_query(const struct named_event *event, enum table_id table) {
  GString *query = g_string_new("SELECT rank, thread");
  static const char *const columns[] = {"file", "line",       "event_index", "start",  "end",       "kind",
                                        "role", "unfinished", "destination", "source", "any_source"};
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
    bool is_time = i + COLUMN_SITE == COLUMN_BEGIN || i + COLUMN_SITE == COLUMN_END;
    if (table_has_column(table, columns[i]))
      g_string_append_printf(query, ", \"%s\"", columns[i]);
    else
      g_string_append(query, is_time ? ", time" : ", NULL");
  }
  const struct spec_node *expressions[] = {event->peer, event->channel, event->tag, event->bytes};
  for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++)
    condition_append(g_string_append(query, ", "), expressions[i], "NULL");
  g_string_append_printf(query, " FROM %s WHERE (%s) AND ", table_descriptions[table].name,
                         event->tests[table]);
  condition_append(query, event->where, "1");
  return g_string_free(query, false);
}

bool run_collect(const struct run *run, const struct named_event *event, guint number, GArray *occurrences,
                 GError **error) {
  for (enum table_id table = 0; table < TABLE_COUNT; table++) {
    g_autofree char *query = event->tests[table] ? write_query(event, table) : NULL;
    if (query && !run_query(run, query, event->where ? event->where : event->name, take_row,
                            &(struct collector){run, event, number, occurrences}, error))
      return false;
  }
  return true;
}

static int compare_occurrences(const void *first, const void *second) {
  const struct occurrence *a = first;
  const struct occurrence *b = second;
  uint64_t keys[][2] = {{a->begin, b->begin},
                        {a->thread->index, b->thread->index},
                        {a->index, b->index},
                        {a->is_call, b->is_call},
                        {a->event, b->event}};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i][0] != keys[i][1])
      return keys[i][0] < keys[i][1] ? -1 : 1;
  return 0;
}

void occurrences_sort(GArray *occurrences) { g_array_sort(occurrences, compare_occurrences); }

const struct contact *occurrence_contact(const struct occurrence *occurrence, enum direction direction) {
  bool sends = direction == DIRECTION_SEND ||
               (!direction && (occurrence->is_exchange || occurrence->to.party.rank != PARTY_NOBODY));
  return sends ? &occurrence->to : &occurrence->from;
}

struct finding_event occurrence_event(const struct occurrence *occurrence, uint64_t time) {
  return (struct finding_event){occurrence->has_index ? occurrence->thread->recorded : NULL,
                                occurrence->index, time};
}
