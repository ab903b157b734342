// Chooses the events of a draft: messages and collectives; else marks and regions; else synchronisation.
#include "viewer-export/spec/draft/draft.h"

enum { MOST_EVENTS = 100 };

#define COMMUNICATION                                                                                        \
  "role IN ('mpi_send', 'mpi_immediate_send', 'mpi_receive', 'mpi_immediate_receive', 'mpi_send_receive', "  \
  "'mpi_collective')"

// Each gives an event's key, what it names, and its condition.
static const char *const choices[] = {
    "SELECT DISTINCT 'call', name, NULL FROM calls WHERE " COMMUNICATION " OR destination >= 0 ORDER BY 2",
    "SELECT 'mark', name, NULL FROM marks WHERE kind = 'mark' AND category IS NOT 'notice' UNION "
    "SELECT 'region', name, NULL FROM calls WHERE kind = 'region' AND category NOT IN ('openmp', 'transfer')",
    "SELECT DISTINCT 'call', name, 'result = 0' FROM calls WHERE result = 0 AND role IN ('thread_create', "
    "'thread_join', 'lock', 'read_lock', 'write_lock', 'semaphore_wait', 'semaphore_post', "
    "'condition_signal', "
    "'condition_broadcast') UNION SELECT 'call', name, NULL FROM calls WHERE role IN ('barrier', 'omp_fork')",
    "SELECT DISTINCT 'function', name, NULL FROM calls WHERE kind = 'function' ORDER BY 2"};

// Two functions serve a queue if the first signals a condition, and they release each lock equally often, the
// first ahead of the second. With several takers on one lock, who gets an item would be a matter of chance.
static const char queues_query[] =
    "WITH uses AS (SELECT object, function, name, count(*) AS count, min(start) AS first, max(start) AS "
    "last, "
    "min(thread) AS lowest, max(thread) AS highest, count(*) OVER (PARTITION BY function) AS locks, "
    "count(*) OVER (PARTITION BY object) AS users "
    "FROM calls WHERE role = 'unlock' AND function NOT NULL GROUP BY 1, 2), "
    "queues AS (SELECT put.name, put.function AS put, get.function AS get FROM uses put JOIN uses get "
    "USING (object, count, locks, users) WHERE users = 2 AND count > 1 AND put.first < get.first AND "
    "put.last < get.last AND get.lowest = get.highest AND NOT (put.lowest = get.lowest AND put.highest = "
    "get.lowest) "
    "AND put.function IN (SELECT function FROM calls WHERE role IN ('condition_signal', "
    "'condition_broadcast')) "
    "GROUP BY 2, 3 HAVING count(*) = locks) "
    "SELECT name, put, 'send' FROM queues UNION SELECT name, get, 'receive' FROM queues ORDER BY 3 DESC, 2";

struct listing {
  GString *text;
  GString *calls; // as an SQL list
  GHashTable *names;
};

static char *make_name(GHashTable *taken, const char *source) {
  g_autofree char *lower =
      g_ascii_strdown(source + (g_str_has_prefix(source, "MPI_") ? strlen("MPI_") : 0), -1);
  lower[strnlen(lower, 40)] = '\0';
  g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_');
  char *name =
      g_strconcat(g_ascii_isalpha(*lower) && !g_str_equal(lower, "null") ? "" : "event_", lower, NULL);
  while (g_hash_table_contains(taken, name)) {
    g_autofree char *old = name;
    name = g_strdup_printf("%s_%u", old, g_hash_table_size(taken));
  }
  g_hash_table_add(taken, name);
  return name;
}

static void take_event(void *context, sqlite3_stmt *row) {
  const struct listing *listing = context;
  if (g_hash_table_size(listing->names) == MOST_EVENTS || !*row_text(row, 1))
    return;
  g_string_append_printf(listing->text, "  %s: {%s: ", make_name(listing->names, row_text(row, 1)),
                         row_text(row, 0));
  draft_append_text(listing->text, row_text(row, 1));
  g_string_append_printf(listing->text, "%s%s}\n", *row_text(row, 2) ? ", where: " : "", row_text(row, 2));
  char *quoted = sqlite3_mprintf("%s%Q", listing->calls->len ? ", " : "", row_text(row, 1));
  g_string_append(listing->calls, quoted);
  sqlite3_free(quoted);
}

// The release of the lock stands for the function, which may be inlined, or too frequent to be timed.
static void take_queue_end(void *context, sqlite3_stmt *row) {
  const struct listing *listing = context;
  const char *direction = row_text(row, 2);
  char *condition = sqlite3_mprintf("function = %Q", row_text(row, 1));
  g_string_append_printf(listing->text, "  %s: {call: ",
                         make_name(listing->names, g_str_equal(direction, "send") ? "put" : "get"));
  draft_append_text(listing->text, row_text(row, 0));
  draft_append_text(g_string_append(listing->text, ", where: "), condition);
  g_string_append_printf(listing->text, ", as: %s, channel: object}\n", direction);
  sqlite3_free(condition);
}

bool draft_events(const struct trace *trace, GString *text, GString *queues, GString *errors,
                  GError **error) {
  struct run *run = run_open_bare(NULL, trace, error);
  if (!run)
    return false;
  g_autoptr(GString) calls = g_string_new(NULL);
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_string_append(text, "events:\n");
  size_t tried = 0;
  while (tried < G_N_ELEMENTS(choices) && !calls->len && !*error)
    run_query(run, choices[tried++], NULL, take_event, &(struct listing){text, calls, names}, error);
  if (tried > 1 && trace->rank_count == 1 && !*error)
    run_query(run, queues_query, NULL, take_queue_end, &(struct listing){queues, calls, names}, error);
  run_close(run);
  if (tried == 1 && g_hash_table_size(names) < MOST_EVENTS) {
    g_autofree char *condition = g_strdup_printf(COMMUNICATION " AND name NOT IN (%s)", calls->str);
    draft_append_error(errors, "unexpected call", "calls", condition);
  }
  return !*error;
}
