// Decides whether a foreign state is a call, a function or a region.
#ifndef PARTRACE_IMPORT_NAMING_H
#define PARTRACE_IMPORT_NAMING_H

#include "viewer-export/import/staging.h"

// Takes the role that our own recorder gives the call; `role` is for others.
struct import_name *naming_call(struct staging *staging, const char *text, enum call_role role);
struct import_name *naming_function(struct staging *staging, const char *text, const char *file,
                                    uint32_t line);
// Whether the text names a call of MPI or pthreads.
bool naming_is_call(const char *text);
// For a state of our own exports, whose category tells.
struct import_name *naming_by_category(struct staging *staging, const char *text, const char *category,
                                       const char *file, uint32_t line);
// A text like "resident memory [bytes]" has a unit in our own exports.
struct import_name *naming_counter(struct staging *staging, const char *text, const char *category);

#endif
