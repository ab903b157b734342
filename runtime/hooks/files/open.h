// Opening files. One that may be written gets a copy in replay, which starts with what the file held.
#ifndef PARTRACE_HOOKS_FILES_OPEN_H
#define PARTRACE_HOOKS_FILES_OPEN_H

#include <sys/types.h>

// The wrapped openat, for other wrappers.
int open_file(int folder, const char *path, int flags, mode_t mode);

#endif
