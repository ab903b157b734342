#include "viewer-export/advice/fact_rows.h"
#include "viewer-export/findings/stored.h"
#include "viewer-export/tables/cells.h"

const struct table_description fact_descriptions[] = {
#define COLUMN(type, name, description) {#name, #type, description},
#define TABLE(name, description, columns) {#name, description, (const struct table_column[]){columns{0}}},
#include "viewer-export/advice/facts.def"
#undef TABLE
#undef COLUMN
    {0}};

static void execute(struct fact_rows *rows, sqlite3_str *statement) {
  char *text = sqlite3_str_finish(statement);
  if (!*rows->error && sqlite3_exec(rows->database, text, NULL, NULL, NULL) != SQLITE_OK)
    cells_fail(rows->database, rows->error);
  sqlite3_free(text);
}

static void create(struct fact_rows *rows, const struct table_description *table) {
  sqlite3_str *statement = sqlite3_str_new(rows->database);
  sqlite3_str_appendf(statement, "CREATE TABLE %s (", table->name);
  for (const struct table_column *column = table->columns; column->name; column++)
    sqlite3_str_appendf(statement, "\"%s\" %s%s", column->name, column->type, column[1].name ? "," : ")");
  execute(rows, statement);
}

void fact_rows_add(struct fact_rows *rows, const char *table, const char *values, ...) {
  sqlite3_str *statement = sqlite3_str_new(rows->database);
  sqlite3_str_appendf(statement, "INSERT INTO %s VALUES (", table);
  va_list arguments;
  va_start(arguments, values);
  sqlite3_str_vappendf(statement, values, arguments);
  va_end(arguments);
  sqlite3_str_appendall(statement, ")");
  execute(rows, statement);
}

const char *fact_rows_keep(struct fact_rows *rows, char *text) {
  g_ptr_array_add(rows->texts, text);
  return text;
}

const char *fact_rows_line(struct fact_rows *rows, const char *file, uint32_t line) {
  return file && *file && line ? fact_rows_keep(rows, g_strdup_printf("%s:%u", file, line)) : NULL;
}

// False if the trace was never checked.
static bool add_findings(struct fact_rows *rows, const struct trace *trace) {
  struct findings *findings = findings_load(trace);
  if (!findings)
    return false;
  for (guint i = 0; i < findings->list->len; i++) {
    const struct finding *finding = findings->list->pdata[i];
    const struct finding_location *first = finding->locations->len ? finding->locations->pdata[0] : NULL;
    const struct symbols_frame *source = first ? finding_source(first) : NULL;
    fact_rows_add(rows, "findings", "%Q, %Q, %Q, %Q, %Q", finding_descriptions[finding->kind].name,
                  finding_severity_name(finding->severity), finding->message,
                  first ? fact_rows_keep(rows, finding_event_name(first)) : NULL,
                  source ? fact_rows_line(rows, source->file, source->line) : NULL);
  }
  findings_free(findings);
  return true;
}

struct tables *facts_open(struct model *model, GError **error) {
  struct tables *tables = tables_open(model, error);
  if (!tables)
    return NULL;
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  struct fact_rows rows = {tables_database(tables), error, texts};
  for (const struct table_description *table = fact_descriptions; table->name; table++)
    create(&rows, table);
  bool is_checked = add_findings(&rows, model->trace);
  if (!*error)
    facts_add_failures(&rows, model->trace);
  if (!*error)
    facts_add_performance(&rows, model, is_checked);
  if (*error)
    g_clear_pointer(&tables, tables_close);
  return tables;
}
