#include "viewer-export/spec/conditions.h"

#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/function_names.h"

static const char **list_tables(void) {
  const char **names = g_new0(const char *, TABLE_COUNT + 1);
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    names[table] = table_descriptions[table].name;
  return names;
}

bool table_choose(const struct spec_node *node, enum table_id *table, GError **error) {
  g_autofree const char **names = list_tables();
  int index = spec_choose(node, "table", names, error);
  *table = MAX(index, 0);
  return index >= 0;
}

bool table_has_column(enum table_id table, const char *column) {
  for (const struct table_column *each = table_descriptions[table].columns; each->name; each++)
    if (g_str_equal(each->name, column))
      return true;
  return false;
}

const char *table_column_or(enum table_id table, const char *column, const char *otherwise) {
  return table_has_column(table, column) ? column : otherwise;
}

static const char *hint_at_syntax(const char *rest) {
  if (*rest == '&' || *rest == '!')
    return "; SQL has AND, OR and NOT";
  return g_regex_match_simple("^[0-9.]+[A-Za-z]", rest, 0, 0)
             ? "; times are in nanoseconds, and sizes in bytes"
             : "";
}

static bool explain(const struct spec_node *node, size_t offset, enum table_id table, const char *message,
                    GError **error) {
  static const char no_column[] = "no such column: ";
  static const char no_table[] = "no such table: ";
  if (g_str_has_prefix(message, no_table)) {
    g_autofree const char **names = list_tables();
    return spec_fail_unknown(node, offset, "table", message + strlen(no_table), names, error);
  }
  if (!g_str_has_prefix(message, no_column))
    return spec_fail_inside(node, offset, error, "this is not one SQL expression: %.200s%s", message,
                            hint_at_syntax(node->text + offset));
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (const struct table_column *each = table_descriptions[table].columns; each->name; each++)
    g_ptr_array_add(names, (gpointer)each->name);
  g_ptr_array_add(names, NULL);
  g_autofree char *what = g_strdup_printf("column of %s", table_descriptions[table].name);
  const char *word = message + strlen(no_column);
  g_autofree char *before = g_strndup(node->text, offset);
  spec_fail_unknown(node, offset, what, word, (const char **)names->pdata, error);
  if (g_str_has_suffix(g_strchomp(before), "="))
    spec_add_hint(error, " A text needs quotes, like '%.200s'", word);
  return false;
}

static bool compile(sqlite3 *database, enum table_id table, const struct spec_node *node, bool in_brackets,
                    GError **error) {
  g_autoptr(GString) query = g_string_new(NULL);
  g_string_printf(query, "SELECT 1 FROM %s WHERE %s", table_descriptions[table].name, in_brackets ? "(" : "");
  int start = (int)query->len;
  g_string_append_printf(query, "%s\n%s", node->text, in_brackets ? ")" : "");
  sqlite3_stmt *statement = NULL;
  gint64 old_limit = sqlite3_hard_heap_limit64(sqlite3_memory_used() + CONDITION_MAX_MEMORY);
  int status = sqlite3_prepare_v2(database, query->str, -1, &statement, NULL);
  sqlite3_hard_heap_limit64(old_limit);
  int parameter_count = sqlite3_bind_parameter_count(statement);
  sqlite3_finalize(statement);
  if (parameter_count)
    return spec_fail(node, error,
                     "nothing gives a value to a parameter like ?, :name or $name; write the value");
  int offset = CLAMP(sqlite3_error_offset(database) - start, 0, (int)strlen(node->text));
  return status == SQLITE_OK || explain(node, (size_t)offset, table, sqlite3_errmsg(database), error);
}

bool condition_check(struct tables *tables, enum table_id table, const struct spec_node *node,
                     GError **error) {
  if (!node)
    return true;
  if (!spec_expect_text(node, "an SQL expression", error))
    return false;
  if (strlen(node->text) > CONDITION_MAX_TEXT)
    return spec_fail(node, error, "an SQL expression may have at most %d bytes", CONDITION_MAX_TEXT);
  // Only a single expression with balanced brackets compiles both ways.
  return compile(tables_database(tables), table, node, false, error) &&
         compile(tables_database(tables), table, node, true, error);
}

void condition_append(GString *query, const struct spec_node *node, const char *otherwise) {
  g_string_append_printf(query, "(%s\n)", node ? node->text : otherwise);
}

void condition_append_name(GString *query, const char *column, const char *text) {
  char *test = strpbrk(text, "*?") ? sqlite3_mprintf("(%s = %Q OR %s GLOB %Q)", column, text, column, text)
                                   : sqlite3_mprintf("(%s = %Q OR (%s > '%q(' AND %s < '%q)'))", column, text,
                                                     column, text, column, text);
  g_string_append(query, test);
  sqlite3_free(test);
}

void condition_append_function(GString *query, const char *text) {
  condition_append_name(g_string_append_c(query, '('), "name", text);
  char *test =
      sqlite3_mprintf(" OR (kind = 'function' AND instr(name, '(') AND fits_function(%Q, name)))", text);
  g_string_append(query, test);
  sqlite3_free(test);
}

static void fits_function(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values) {
  const char *text = (const char *)sqlite3_value_text(values[0]);
  const char *name = (const char *)sqlite3_value_text(values[1]);
  sqlite3_result_int(context, text && name && function_name_fits(text, name));
}

void conditions_prepare(struct tables *tables) {
  sqlite3_create_function(tables_database(tables), "fits_function", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                          NULL, fits_function, NULL, NULL);
}

static unsigned allow_seconds(const struct trace *trace) {
  uint64_t events = 0;
  for (guint i = 0; i < trace->processes->len; i++)
    events += ((const struct trace_process *)trace->processes->pdata[i])->event_count;
  return CONDITION_SECONDS + (unsigned)(events / CONDITION_EVENTS_PER_SECOND);
}

static void take_rows(sqlite3_stmt *statement, row_taker *take, void *context, GError **error) {
  while (tables_step(statement, error))
    take(context, statement);
}

static void take_rows_within_limits(struct tables *tables, unsigned seconds, sqlite3_stmt *statement,
                                    row_taker *take, void *context, GError **error) {
  enum { LONGEST_GLOB = 1024 };
  sqlite3 *database = tables_database(tables);
  gint64 old_memory = sqlite3_hard_heap_limit64(sqlite3_memory_used() + CONDITION_MAX_MEMORY);
  int old_length = sqlite3_limit(database, SQLITE_LIMIT_LENGTH, CONDITION_MAX_VALUE);
  sqlite3_limit(database, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, LONGEST_GLOB);
  tables_limit_time(tables, seconds);
  take_rows(statement, take, context, error);
  tables_limit_time(tables, 0);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, old_length);
  sqlite3_hard_heap_limit64(old_memory);
}

bool condition_query(struct tables *tables, const struct trace *trace, const char *query,
                     const struct spec_node *author, row_taker *take, void *context, GError **error) {
  GError *failure = NULL;
  unsigned seconds = allow_seconds(trace);
  sqlite3_stmt *statement = tables_prepare(tables, query, &failure);
  if (statement && author)
    take_rows_within_limits(tables, seconds, statement, take, context, &failure);
  else if (statement)
    take_rows(statement, take, context, &failure);
  sqlite3_finalize(statement);
  if (!failure)
    return true;
  if (!author || !g_error_matches(failure, TABLES_ERROR, TABLES_ERROR_QUERY)) {
    g_propagate_error(error, failure);
    return false;
  }
  spec_fail(author, error,
            "%s; a condition may take %u seconds and %d MiB on this trace, and %d KiB for a value",
            failure->message, seconds, CONDITION_MAX_MEMORY >> 20, CONDITION_MAX_VALUE >> 10);
  g_error_free(failure);
  return false;
}

const char *row_text(sqlite3_stmt *row, int column) {
  const char *text = (const char *)sqlite3_column_text(row, column);
  return text ? text : "";
}

int64_t row_integer_or(sqlite3_stmt *row, int column, int64_t otherwise) {
  return sqlite3_column_type(row, column) == SQLITE_NULL ? otherwise : sqlite3_column_int64(row, column);
}
