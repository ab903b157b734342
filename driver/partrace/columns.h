// Prints rows of text in aligned columns.
#ifndef PARTRACE_DRIVER_COLUMNS_H
#define PARTRACE_DRIVER_COLUMNS_H

#include <glib.h>
#include <stdbool.h>

struct columns;

struct columns *columns_new(guint count, const char *indent);
// Takes the text over, which must be printable. Cells fill the rows from left to right. A column is aligned
// to the right if any of its cells is a number.
void columns_add(struct columns *columns, char *text, bool is_number);
// Prints the remaining rows and frees the columns. Long tables are printed in parts before that, so their
// columns may widen on the way.
void columns_finish(struct columns *columns);

#endif
