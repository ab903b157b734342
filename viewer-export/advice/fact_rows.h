// How the sources of facts fill their tables.
#ifndef PARTRACE_ADVICE_FACT_ROWS_H
#define PARTRACE_ADVICE_FACT_ROWS_H

#include "viewer-export/advice/facts.h"

struct fact_rows {
  sqlite3 *database;
  GError **error;   // once it is set, nothing more is added
  GPtrArray *texts; // of char *
};

// `values` is a format of sqlite3_mprintf that gives the row's columns in order. Numbers are 64 bits wide.
void fact_rows_add(struct fact_rows *rows, const char *table, const char *values, ...);
// Takes the text over, and keeps it until all rows are added.
const char *fact_rows_keep(struct fact_rows *rows, char *text);
// FILE:LINE, or null if that is unknown.
const char *fact_rows_line(struct fact_rows *rows, const char *file, uint32_t line);

static inline const char *fact_rows_site(struct fact_rows *rows, const struct trace_site *site) {
  return site ? fact_rows_line(rows, site->file, site->line) : NULL;
}

void facts_add_failures(struct fact_rows *rows, const struct trace *trace);
void facts_add_performance(struct fact_rows *rows, struct model *model, bool is_checked);

#endif
