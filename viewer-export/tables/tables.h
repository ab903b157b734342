// A trace as the SQLite tables of tables.def, and queries that can only read them.
#ifndef PARTRACE_TABLES_TABLES_H
#define PARTRACE_TABLES_TABLES_H

#include "viewer-export/model/model.h"

#include <sqlite3.h>

#define TABLES_ERROR (tables_error_quark())
GQuark tables_error_quark(void);
enum tables_error { TABLES_ERROR_QUERY, TABLES_ERROR_STORAGE };

enum table_id {
#define TABLE(name, description, columns) TABLE_##name,
#include "viewer-export/tables/tables.def"
#undef TABLE
  TABLE_COUNT
};

struct table_column {
  const char *name;
  const char *type;
  const char *description;
};

struct table_description {
  const char *name;
  const char *description;
  const struct table_column *columns; // the last one has no name
};

extern const struct table_description table_descriptions[TABLE_COUNT];

struct tables;

// The tables lie in a temporary file. Each is filled when a query first needs it, so the model must last.
struct tables *tables_open(struct model *model, GError **error);
void tables_close(struct tables *tables);
// For tables and handlers of the caller's own. Only tables_prepare fills those of tables.def.
sqlite3 *tables_database(const struct tables *tables);

// Takes one statement that only reads; anything else is a TABLES_ERROR_QUERY, whose message names the cause
// and, for an unknown name, the known ones. The caller finalises the statement before it prepares another.
sqlite3_stmt *tables_prepare(struct tables *tables, const char *query, GError **error);
// Makes the prepared query fail once this much time has passed from now. 0, or the next prepare, lifts that.
void tables_limit_time(struct tables *tables, unsigned seconds);
// False after the last row, and on failure, which sets `error`.
bool tables_step(sqlite3_stmt *statement, GError **error);

// Writes all tables as a database into a file that is empty or new.
bool tables_write(struct model *model, const char *path, GError **error);

#endif
