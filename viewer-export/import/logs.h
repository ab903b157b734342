// Writes the staged items as a trace. Only a process with items gets a log.
#ifndef PARTRACE_IMPORT_LOGS_H
#define PARTRACE_IMPORT_LOGS_H

#include "viewer-export/import/import.h"
#include "viewer-export/import/staging.h"

// Adds the ranks and threads to the result.
void logs_write(struct staging *staging, const char *folder, struct import_result *result);

#endif
