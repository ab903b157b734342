// Copies parts of a trace folder, for its owner alone. These exit on failure.
#ifndef PARTRACE_DRIVER_COPY_H
#define PARTRACE_DRIVER_COPY_H

#include "viewer-export/trace/contents.h"

void copy_make_folder(const char *path);
// A folder's contents are entries of their own.
void copy_entry(const char *source_folder, const struct contents_entry *entry, const char *target_folder);

#endif
