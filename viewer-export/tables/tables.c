// The database: its schema, and the authoriser, which keeps a query from writing.
#include "viewer-export/tables/tables.h"

#include "viewer-export/tables/cells.h"
#include "viewer-export/tables/rows.h"

GQuark tables_error_quark(void) { return g_quark_from_static_string("partrace-tables-error"); }

enum { ALL_TABLES = (1U << TABLE_COUNT) - 1 };

const struct table_description table_descriptions[TABLE_COUNT] = {
#define COLUMN(type, name, description) {#name, #type, description},
#define TABLE(name, description, columns) {#name, description, (const struct table_column[]){columns{0}}},
#include "viewer-export/tables/tables.def"
#undef TABLE
#undef COLUMN
};

struct tables {
  struct model *model;
  sqlite3 *database;
  gint64 deadline;
  unsigned filled; // a bit for each table
};

static bool execute(sqlite3 *database, const char *statements, GError **error) {
  return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK || cells_fail(database, error);
}

// The comments stay in the file, where the sqlite3 shell's .schema shows them.
static char *write_schema(void) {
  GString *schema = g_string_new("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;");
  for (const struct table_description *table = table_descriptions; table < table_descriptions + TABLE_COUNT;
       table++) {
    g_string_append_printf(schema, "CREATE TABLE %s ( -- %s\n", table->name, table->description);
    for (const struct table_column *column = table->columns; column->name; column++)
      g_string_append_printf(schema, "  \"%s\" %s%s -- %s\n", column->name, column->type,
                             column[1].name ? "," : "", column->description);
    g_string_append(schema, ");");
  }
  return g_string_free(g_string_append(schema, "COMMIT;"), false);
}

static struct tables *create(struct model *model, const char *path, GError **error) {
  struct tables *tables = g_new0(struct tables, 1);
  tables->model = model;
  g_autofree char *schema = write_schema();
  if (sqlite3_open_v2(path, &tables->database,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
    cells_fail(tables->database, error);
  else if (execute(tables->database, schema, error))
    return tables;
  tables_close(tables);
  return NULL;
}

static bool fill(struct tables *tables, unsigned wanted, GError **error) {
  wanted &= ~tables->filled;
  tables->filled |= wanted;
  return !wanted || (execute(tables->database, "BEGIN", error) &&
                     rows_fill(tables->database, wanted, tables->model, error) &&
                     execute(tables->database, "COMMIT", error));
}

struct tables *tables_open(struct model *model, GError **error) { return create(model, "", error); }

sqlite3 *tables_database(const struct tables *tables) { return tables->database; }

void tables_close(struct tables *tables) {
  sqlite3_close(tables->database);
  g_free(tables);
}

bool tables_write(struct model *model, const char *path, GError **error) {
  // SQLite gives a meaning to some relative names.
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  struct tables *tables = create(model, absolute, error);
  bool is_whole = tables && fill(tables, ALL_TABLES, error);
  g_clear_pointer(&tables, tables_close);
  return is_whole;
}

static int authorise(void *context G_GNUC_UNUSED, int action, const char *name,
                     const char *detail G_GNUC_UNUSED, const char *database G_GNUC_UNUSED,
                     const char *view G_GNUC_UNUSED) {
  bool is_harmless = action == SQLITE_READ || action == SQLITE_SELECT || action == SQLITE_FUNCTION ||
                     action == SQLITE_RECURSIVE ||
                     (action == SQLITE_PRAGMA && g_ascii_strcasecmp(name, "table_info") == 0) ||
                     // How SQLite sets up json_each and its kin. The schema itself cannot be written.
                     (action == SQLITE_UPDATE && g_str_equal(name, "sqlite_master"));
  return is_harmless ? SQLITE_OK : SQLITE_DENY;
}

// There are no views, so a query holds the name of every table that it reads.
static unsigned find_mentioned(const char *query) {
  g_autofree char *lower = g_ascii_strdown(query, -1);
  unsigned mentioned = 0;
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    if (strstr(lower, table_descriptions[table].name))
      mentioned |= 1U << table;
  return mentioned;
}

static const char read_only[] =
    "a query can only read; 'partrace export --format sqlite' gives a file to change";

static void refuse(const struct tables *tables, const char *query, GError **error) {
  g_autoptr(GString) message = g_string_new(sqlite3_errmsg(tables->database));
  if (sqlite3_errcode(tables->database) == SQLITE_AUTH)
    g_string_assign(message, read_only);
  bool lacks_table = g_str_has_prefix(message->str, "no such table");
  unsigned listed = g_str_has_prefix(message->str, "no such column") ? find_mentioned(query) : 0;
  for (enum table_id table = 0; table < TABLE_COUNT; table++) {
    const struct table_description *description = &table_descriptions[table];
    if (lacks_table)
      g_string_append_printf(message, "%s%s", table ? ", " : "; the tables are ", description->name);
    if (!(listed & 1U << table))
      continue;
    g_string_append_printf(message, "\nthe columns of %s are", description->name);
    for (const struct table_column *column = description->columns; column->name; column++)
      g_string_append_printf(message, " %s%s", column->name, column[1].name ? "," : "");
  }
  g_set_error_literal(error, TABLES_ERROR, TABLES_ERROR_QUERY, message->str);
}

static bool holds_statement(sqlite3 *database, const char *text) {
  sqlite3_stmt *statement = NULL;
  bool is_bad = sqlite3_prepare_v2(database, text, -1, &statement, NULL) != SQLITE_OK;
  bool is_empty = !statement;
  sqlite3_finalize(statement);
  return is_bad || !is_empty;
}

sqlite3_stmt *tables_prepare(struct tables *tables, const char *query, GError **error) {
  sqlite3 *database = tables->database;
  sqlite3_stmt *statement = NULL;
  const char *rest = NULL;
  tables_limit_time(tables, 0);
  sqlite3_set_authorizer(database, authorise, NULL);
  if (sqlite3_prepare_v2(database, query, -1, &statement, &rest) != SQLITE_OK)
    refuse(tables, query, error);
  else if (!statement || holds_statement(database, rest))
    g_set_error(error, TABLES_ERROR, TABLES_ERROR_QUERY, "a query is one statement, but this holds %s",
                statement ? "more" : "none");
  else if (!sqlite3_stmt_readonly(statement)) // VACUUM does not ask the authoriser
    g_set_error_literal(error, TABLES_ERROR, TABLES_ERROR_QUERY, read_only);
  sqlite3_set_authorizer(database, NULL, NULL);
  if (*error || !fill(tables, find_mentioned(query), error))
    g_clear_pointer(&statement, sqlite3_finalize);
  return statement;
}

static int is_overdue(void *tables) { return g_get_monotonic_time() > ((struct tables *)tables)->deadline; }

void tables_limit_time(struct tables *tables, unsigned seconds) {
  enum { STEPS_BETWEEN_LOOKS = 1000 };
  tables->deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
  sqlite3_progress_handler(tables->database, STEPS_BETWEEN_LOOKS, seconds ? is_overdue : NULL, tables);
}

bool tables_step(sqlite3_stmt *statement, GError **error) {
  int status = sqlite3_step(statement);
  if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
    cells_fail(sqlite3_db_handle(statement), error);
  else if (status == SQLITE_INTERRUPT)
    g_set_error_literal(error, TABLES_ERROR, TABLES_ERROR_QUERY, "the query takes too long");
  else if (status != SQLITE_ROW && status != SQLITE_DONE)
    g_set_error_literal(error, TABLES_ERROR, TABLES_ERROR_QUERY,
                        sqlite3_errmsg(sqlite3_db_handle(statement)));
  return status == SQLITE_ROW;
}
