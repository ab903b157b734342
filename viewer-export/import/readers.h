// One reader for each format. They stop once the staging's error is set.
#ifndef PARTRACE_IMPORT_READERS_H
#define PARTRACE_IMPORT_READERS_H

#include "viewer-export/import/lines.h"
#include "viewer-export/import/staging.h"

#define PARAVER_MAGIC "#Paraver"

// `first` is the line that told the format.
void prv_read(struct staging *staging, struct lines *lines, char *first);
void paje_read(struct staging *staging, struct lines *lines, char *first, uint64_t unit);
void archive_read(struct staging *staging, const char *anchor);

#endif
