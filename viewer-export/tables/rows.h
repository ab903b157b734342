// Fills tables from the model.
#ifndef PARTRACE_TABLES_ROWS_H
#define PARTRACE_TABLES_ROWS_H

#include "viewer-export/tables/tables.h"

// `wanted` has the bit 1 << ID for each table. The database must have them, and be in a transaction.
bool rows_fill(sqlite3 *database, unsigned wanted, struct model *model, GError **error);

#endif
