// A rule's texts. {COLUMN} stands for a value of the query's row, {COLUMN:FORMAT} formats a number, {trace}
// is the trace's path, and {{ is a brace. In a command, and between backquotes, values are quoted for a
// shell.
#ifndef PARTRACE_ADVICE_TEMPLATE_H
#define PARTRACE_ADVICE_TEMPLATE_H

#include "viewer-export/spec/file/document.h"

#include <sqlite3.h>

// The index of the statement's column, or -1.
int template_find_column(sqlite3_stmt *statement, const char *name);

// Before the statement has a row, this only checks the template. Null with a SPEC_ERROR if it is wrong.
char *template_fill(const struct spec_node *text, bool is_command, sqlite3_stmt *statement, const char *trace,
                    GError **error);

#endif
