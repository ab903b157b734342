#include "viewer-export/tables/cells.h"

#include "viewer-export/export/digits.h"

bool cells_fail(sqlite3 *database, GError **error) {
  int cause = sqlite3_system_errno(database);
  g_set_error(error, TABLES_ERROR, TABLES_ERROR_STORAGE, "cannot store the tables: %s",
              cause ? g_strerror(cause) : sqlite3_errmsg(database));
  return false;
}

void inserter_open(struct inserter *inserter, sqlite3 *database, enum table_id table, GError **error) {
  const struct table_description *description = &table_descriptions[table];
  *inserter = (struct inserter){.texts = g_string_new(NULL)};
  g_string_printf(inserter->texts, "INSERT INTO %s VALUES (", description->name);
  for (; description->columns[inserter->column_count].name; inserter->column_count++)
    g_string_append(inserter->texts, inserter->column_count ? ", ?" : "?");
  g_string_append_c(inserter->texts, ')');
  if (!*error && sqlite3_prepare_v2(database, inserter->texts->str, -1, &inserter->statement, NULL))
    cells_fail(database, error);
}

void inserter_close(struct inserter *inserter) {
  sqlite3_finalize(inserter->statement);
  if (inserter->texts)
    g_string_free(inserter->texts, true);
}

static void append_number(GString *out, char separator, uint64_t number) {
  char digits[DIGITS_MAX + 1] = {separator};
  const char *end = digits_decimal(digits + 1, number);
  g_string_append_len(out, digits + !separator, end - digits - !separator);
}

static const char *format_cell(GString *out, const struct cell *cell) {
  g_string_truncate(out, 0);
  if (cell->type == CELL_ADDRESS) {
    g_string_printf(out, "0x%" G_GINT64_MODIFIER "x", (guint64)cell->integer);
  } else if (cell->type == CELL_EVENT) {
    append_number(out, 0, cell->thread->rank);
    append_number(out, '.', cell->thread->recorded->number);
    append_number(out, ':', (uint64_t)cell->integer);
  } else {
    g_string_append(out, cell->site->file);
    if (cell->site->line)
      append_number(out, ':', cell->site->line);
  }
  return out->str;
}

// Many readers of a database fail on text that is not UTF-8.
static void bind_text(sqlite3_stmt *statement, int column, const char *text, bool lasts) {
  if (g_utf8_validate(text, -1, NULL))
    sqlite3_bind_text(statement, column, text, -1,
                      lasts ? SQLITE_STATIC : SQLITE_TRANSIENT); // NOLINT(*-to-ptr)
  else
    sqlite3_bind_text(statement, column, g_utf8_make_valid(text, -1), -1, g_free);
}

void inserter_add(struct inserter *inserter, const void *row, GError **error) {
  sqlite3_stmt *statement = inserter->statement;
  if (!statement || *error)
    return;
  const struct cell *cell = row;
  for (int column = 1; column <= inserter->column_count; column++, cell++) {
    if (cell->type == CELL_INTEGER)
      sqlite3_bind_int64(statement, column, cell->integer);
    else if (cell->type == CELL_REAL)
      sqlite3_bind_double(statement, column, cell->real);
    else if (cell->type == CELL_TEXT)
      bind_text(statement, column, cell->text, true);
    else if (cell->type != CELL_NULL)
      bind_text(statement, column, format_cell(inserter->texts, cell), false);
  }
  if (sqlite3_step(statement) != SQLITE_DONE)
    cells_fail(sqlite3_db_handle(statement), error);
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}
