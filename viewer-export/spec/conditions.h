// The SQL expressions of a spec file. They can only read, and their time and memory are bounded.
#ifndef PARTRACE_SPEC_CONDITIONS_H
#define PARTRACE_SPEC_CONDITIONS_H

#include "viewer-export/spec/file/document.h"
#include "viewer-export/tables/tables.h"

enum {
  CONDITION_MAX_TEXT = 16 << 10,
  CONDITION_MAX_VALUE = 64 << 10,
  CONDITION_MAX_MEMORY = 256 << 20,
  CONDITION_SECONDS = 5, // and one more for each CONDITION_EVENTS_PER_SECOND of the trace
  CONDITION_EVENTS_PER_SECOND = 100000
};

// The node, which may be null, is one expression on a row of the table. Reads no row.
bool condition_check(struct tables *tables, enum table_id table, const struct spec_node *node,
                     GError **error);
// Appends a checked expression in brackets, or `otherwise` for a null node.
void condition_append(GString *query, const struct spec_node *node, const char *otherwise);
// Appends a test of whether the column has the text, which may be a glob, or names it as a C++ function.
void condition_append_name(GString *query, const char *column, const char *text);
// The same for the names of `calls`, where a C++ function has several. Its tables must have been prepared.
void condition_append_function(GString *query, const char *text);
void conditions_prepare(struct tables *tables);

bool table_has_column(enum table_id table, const char *column);
// The column's name if the table has it, and else `otherwise`.
const char *table_column_or(enum table_id table, const char *column, const char *otherwise);
// Reads a table's name.
bool table_choose(const struct spec_node *node, enum table_id *table, GError **error);

typedef void row_taker(void *context, sqlite3_stmt *row);

// A query that fails is the fault of `author`. Without one it is our own, and has no limits.
bool condition_query(struct tables *tables, const struct trace *trace, const char *query,
                     const struct spec_node *author, row_taker *take, void *context, GError **error);

// Empty for NULL.
const char *row_text(sqlite3_stmt *row, int column);
int64_t row_integer_or(sqlite3_stmt *row, int column, int64_t otherwise);

#endif
