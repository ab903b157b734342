// The files in a trace folder, for commands that move or delete a trace without reading it.
#ifndef PARTRACE_TRACE_CONTENTS_H
#define PARTRACE_TRACE_CONTENTS_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

#include <sys/stat.h>

// The viewer keeps this in a trace, and drafts whose names begin so. Copies of the trace leave them out.
#define TRACE_VIEW_INDEX_FILE "view.index"

// The same goes for the corrections of a large trace's clocks.
#define TRACE_CLOCKS_FILE "clocks"

struct contents_entry {
  char *name; // relative to the trace folder
  struct stat status;
};

// Every file and folder but those of ranks outside `ranks`, as `struct contents_entry`, parents first. Fails
// on anything else, such as a link.
GArray *contents_list(const char *folder, const struct selection *ranks, GError **error);

// Whether partrace gives this name to something directly inside a trace folder. The rest is the user's.
bool contents_is_ours(const char *name);

// The permissions of a copy: only the owner's, and a program stays executable.
static inline mode_t contents_private_mode(mode_t mode) {
  return S_ISDIR(mode) || (mode & S_IXUSR) ? S_IRWXU : S_IRUSR | S_IWUSR;
}

#endif
