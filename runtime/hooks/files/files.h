// What the rest of the runtime needs from the recording of files and descriptors.
//
// Replay answers every read from the trace, and makes every change to a copy in the output folder. The
// program's descriptor numbers are the recorded ones, and need not be open in the kernel.
#ifndef PARTRACE_HOOKS_FILES_FILES_H
#define PARTRACE_HOOKS_FILES_FILES_H

#include "runtime/hooks/hook.h"

#include <limits.h>
#include <sys/types.h>

// The calls below come between hook_begin and hook_end, in both modes, and log details and steps.

// For a library that opens, changes or deletes `path` by itself; returns the path to give it. The recording
// keeps what the file holds, once for the job, and gets `path`. Replay gets the file's copy, in `buffer`.
const char *files_lend(struct hook *hook, const char *path, char buffer[PATH_MAX]);

// After a successful mmap of a descriptor, with its arguments. The recording keeps the contents. In replay
// the caller has mapped anonymous memory there, and this replaces it.
void files_map(struct hook *hook, void *address, size_t size, int protection, int flags, int number,
               off_t offset);

#endif
