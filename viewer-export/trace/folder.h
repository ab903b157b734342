// What a trace folder tells without its logs being read, so these work on damaged traces too.
#ifndef PARTRACE_TRACE_FOLDER_H
#define PARTRACE_TRACE_FOLDER_H

#include "viewer-export/trace/trace.h"

// Fails with TRACE_ERROR_MISSING unless the path is a folder with a job file.
bool folder_check(const char *folder, GError **error);
// The names of the traces directly inside `root`, oldest first, without links. Null if `root` cannot be read,
// which sets errno. The caller frees the vector with g_strfreev.
char **folder_list_traces(const char *root);
// The ranks that have a log, in order, as uint32_t. The caller frees the array.
GArray *folder_list_ranks(const char *folder);

// Whether a process holds its live file.
bool folder_rank_is_running(const char *folder, uint32_t rank);
// Whether any does, also in a nested trace.
bool folder_is_running(const char *folder);
// The traces of child processes and of an exec, at any depth, relative to the folder. The caller frees the
// array.
GPtrArray *folder_list_nested(const char *folder);
// Bytes of all files, not counting holes.
uint64_t folder_size(const char *folder);

#endif
