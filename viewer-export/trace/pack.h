// A pack is a trace folder in one zip file. Zip, unlike tar, has a checksum for every file in it.
#ifndef PARTRACE_TRACE_PACK_H
#define PARTRACE_TRACE_PACK_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

#define PACK_SUFFIX ".partrace"

// Whether the path is a file that starts like a pack.
bool pack_is_pack(const char *path);

// Creates `path`, which only its owner can read. Of the files that belong to ranks, it takes those of
// `ranks`.
bool pack_write(const struct trace *trace, const struct selection *ranks, const char *path, GError **error);

// Fills an empty folder. It makes only files and folders, and none outside.
bool pack_unpack(const char *path, const char *folder, GError **error);

#endif
