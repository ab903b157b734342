// partrace sql: runs one query on a trace's tables.
#include "driver/partrace/columns.h"
#include "driver/partrace/command.h"
#include "driver/partrace/filter.h"
#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/model/crew.h"
#include "viewer-export/tables/tables.h"

#include <math.h>
#include <stdio.h>

static gboolean as_json;
static gboolean lists_tables;
static struct filter_options cut;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print an array with an object for each row", NULL},
    {"tables", 0, 0, G_OPTION_ARG_NONE, &lists_tables, "Describe the tables and their columns", NULL},
    FILTER_OPTIONS(cut),
    G_OPTION_ENTRY_NULL,
};

static const char details[] =
    "The query is SQLite's SQL, and can only read. Times are nanoseconds. For example:\n"
    "  partrace sql 'SELECT name, count, self FROM functions ORDER BY self DESC LIMIT 5'\n\nTables:"
#define TABLE(name, description, columns) "\n  " #name ": " description
#include "viewer-export/tables/tables.def"
#undef TABLE
    ;

static void describe_table(const struct table_description *table) {
  printf("%s%s: %s\n", table == table_descriptions ? "" : "\n", table->name, table->description);
  struct columns *columns = columns_new(3, "  ");
  for (const struct table_column *column = table->columns; column->name; column++) {
    columns_add(columns, g_strdup(column->name), false);
    columns_add(columns, g_strdup(column->type), false);
    columns_add(columns, g_strdup(column->description), false);
  }
  columns_finish(columns);
}

static void describe_tables_as_json(void) {
  json_object *rows = json_object_new_array();
  for (enum table_id table = 0; table < TABLE_COUNT; table++) {
    for (const struct table_column *column = table_descriptions[table].columns; column->name; column++) {
      json_object *row = json_object_new_object();
      json_set_text(row, "table", table_descriptions[table].name);
      json_set_text(row, "column", column->name);
      json_set_text(row, "type", column->type);
      json_set_text(row, "description", column->description);
      json_object_array_add(rows, row);
    }
  }
  json_print(rows);
}

static void check(const GError *error) {
  if (g_error_matches(error, TABLES_ERROR, TABLES_ERROR_QUERY))
    command_fail(STATUS_USAGE, "%s", error->message);
  if (g_error_matches(error, TABLES_ERROR, TABLES_ERROR_STORAGE))
    command_fail(STATUS_IO_ERROR, "%s; set TMPDIR to a folder with room", error->message);
  command_check(error);
}

static json_object *json_cell(sqlite3_stmt *statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
  case SQLITE_NULL:
    return NULL;
  case SQLITE_INTEGER:
    return json_object_new_int64(sqlite3_column_int64(statement, column));
  case SQLITE_FLOAT: {
    double value = sqlite3_column_double(statement, column);
    return isfinite(value) ? json_object_new_double(value) : NULL;
  }
  default:
    return json_text((const char *)sqlite3_column_text(statement, column));
  }
}

// A join can give two columns one name. The second is then called NAME:1, as in SQLite's own subqueries.
static GPtrArray *choose_keys(sqlite3_stmt *statement) {
  GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    g_autofree char *name = g_utf8_make_valid(sqlite3_column_name(statement, column), -1);
    char *key = g_strdup(name);
    for (int repeat = 1; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL); repeat++) {
      g_free(key);
      key = g_strdup_printf("%s:%d", name, repeat);
    }
    g_ptr_array_add(keys, key);
  }
  return keys;
}

static void print_json(sqlite3_stmt *statement, bool has_row, GError **error) {
  g_autoptr(GPtrArray) keys = choose_keys(statement);
  putchar('[');
  for (const char *separator = "\n"; has_row && !ferror(stdout); separator = ",\n") {
    json_object *row = json_object_new_object();
    for (guint column = 0; column < keys->len; column++)
      json_set(row, keys->pdata[column], json_cell(statement, (int)column));
    fputs(separator, stdout);
    json_print_compact(row);
    has_row = tables_step(statement, error);
  }
  puts("\n]");
}

static void print_text(sqlite3_stmt *statement, bool has_row, GError **error) {
  int count = sqlite3_column_count(statement);
  if (!count)
    return;
  struct columns *columns = columns_new((guint)count, "");
  for (int column = 0; column < count; column++)
    columns_add(columns, text_printable(sqlite3_column_name(statement, column)), false);
  for (; has_row && !ferror(stdout); has_row = tables_step(statement, error)) {
    for (int column = 0; column < count; column++) {
      int type = sqlite3_column_type(statement, column);
      const char *text = (const char *)sqlite3_column_text(statement, column);
      columns_add(columns, text_printable(text ? text : ""), type == SQLITE_INTEGER || type == SQLITE_FLOAT);
    }
  }
  columns_finish(columns);
}

static void answer(struct model *model, const char *query) {
  GError *error = NULL;
  struct tables *tables = tables_open(model, &error);
  check(error);
  sqlite3_stmt *statement = tables_prepare(tables, query, &error);
  check(error);
  bool has_row = tables_step(statement, &error);
  check(error);
  (as_json ? print_json : print_text)(statement, has_row, &error);
  check(error);
  sqlite3_finalize(statement);
  tables_close(tables);
}

static int run(char **operands) {
  if (crew_is_mpi_helper())
    return 0;
  if (lists_tables) {
    if (as_json)
      describe_tables_as_json();
    for (enum table_id table = 0; !as_json && table < TABLE_COUNT; table++)
      describe_table(&table_descriptions[table]);
    return 0;
  }
  if (!operands[0] || (!operands[1] && g_file_test(operands[0], G_FILE_TEST_EXISTS)))
    command_fail(STATUS_USAGE,
                 "sql needs a query, like 'SELECT * FROM functions'; --tables lists the columns");
  struct model *model = filter_open_model(&cut, operands[1] ? operands[0] : NULL);
  answer(model, operands[1] ? operands[1] : operands[0]);
  filter_close_model(model);
  return 0;
}

const struct command sql_command = {
    .name = "sql",
    .operands = "[TRACE] QUERY",
    .summary = "Query a trace's calls, functions, messages and more",
    .details = details,
    .options = options,
    .max_operands = 2,
    .run = run,
};
