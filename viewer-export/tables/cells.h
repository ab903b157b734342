// Rows as structs with one cell for each column, and their way into a table.
#ifndef PARTRACE_TABLES_CELLS_H
#define PARTRACE_TABLES_CELLS_H

#include "viewer-export/tables/tables.h"

enum cell_type { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_ADDRESS, CELL_EVENT, CELL_SITE };

struct cell {
  enum cell_type type;
  union {
    int64_t integer; // also an address, or an event's index
    double real;
  };
  union {
    const char *text;
    const struct model_thread *thread;
    const struct trace_site *site;
  };
};

#define COLUMN(type, name, description) struct cell name;
#define TABLE(name, description, columns)                                                                    \
  struct name##_row {                                                                                        \
    columns                                                                                                  \
  };
#include "viewer-export/tables/tables.def"
#undef TABLE
#undef COLUMN

static inline struct cell cell_integer(int64_t value) {
  return (struct cell){CELL_INTEGER, .integer = value};
}
static inline struct cell cell_count(uint64_t value) { return cell_integer((int64_t)MIN(value, INT64_MAX)); }
static inline struct cell cell_real(double value) { return (struct cell){CELL_REAL, .real = value}; }

// These give NULL for an empty text, the address 0, and an unknown site or line.
static inline struct cell cell_text(const char *text) {
  return (struct cell){text && *text ? CELL_TEXT : CELL_NULL, .text = text};
}

static inline struct cell cell_address(uint64_t address) {
  return (struct cell){address ? CELL_ADDRESS : CELL_NULL, .integer = (int64_t)address};
}

static inline struct cell cell_site(const struct trace_site *site) {
  return (struct cell){site && *site->file ? CELL_SITE : CELL_NULL, .site = site};
}

static inline struct cell cell_line(const struct trace_site *site) {
  return site->line ? cell_integer(site->line) : (struct cell){0};
}

static inline struct cell cell_event(const struct model_thread *thread, uint64_t index) {
  return (struct cell){CELL_EVENT, .integer = (int64_t)index, .thread = thread};
}

struct inserter {
  sqlite3_stmt *statement; // null if the table is not wanted
  int column_count;
  GString *texts;
};

// These set `error` on failure, and do nothing once it is set.
void inserter_open(struct inserter *inserter, sqlite3 *database, enum table_id table, GError **error);
// `row` is the table's struct.
void inserter_add(struct inserter *inserter, const void *row, GError **error);
void inserter_close(struct inserter *inserter);

// Sets a TABLES_ERROR_STORAGE from the database's last failure, and returns false.
bool cells_fail(sqlite3 *database, GError **error);

#endif
