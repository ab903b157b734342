// Moves the traces of a failed run to where the user's recordings go.
#ifndef PARTRACE_DRIVER_HUNT_TROPHY_H
#define PARTRACE_DRIVER_HUNT_TROPHY_H

#include <glib.h>

struct trophy {
  GPtrArray *traces; // of char *: their paths, the failing process's first
  char *outcome;     // how that process ended; null if all ended well
};

// The `root` of PARTRACE_OPTIONS. The caller frees it.
char *trophy_root(void);

// Numbers the traces in `from` anew, and points the link in `root` at the first. Exits on failure.
struct trophy trophy_keep(const char *from, const char *root);

#endif
