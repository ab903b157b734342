// Where a file's copy is in a replay's output folder: at its path from the job's working folder, or else at
// its absolute path under `_root`. The recording works names out, with links resolved, and logs them.
#ifndef PARTRACE_HOOKS_FILES_NAMES_H
#define PARTRACE_HOOKS_FILES_NAMES_H

#include "runtime/log/events.h"

#include <limits.h>
#include <stdbool.h>

// Each result is terminated and lies in the buffer. It is empty for a file that has no name.
struct bytes names_path_of_descriptor(int number, char buffer[PATH_MAX]);
struct bytes names_of_descriptor(int number, char buffer[PATH_MAX]);
// Only the file's folder need exist. `follows` applies to a link in last place. A null or empty path
// stands for `folder` itself.
struct bytes names_of_path(int folder, const char *path, bool follows, char buffer[PATH_MAX]);

// Terminates a logged name.
char *names_copy(struct bytes name, char buffer[PATH_MAX]);

#endif
