// The job's trace folder. Its ranks find or make it without talking: the first to write its job file owns a
// folder, and the others know it by the token inside.
#ifndef PARTRACE_PROCESS_FOLDER_H
#define PARTRACE_PROCESS_FOLDER_H

#include "runtime/process/job.h"

#include <stdbool.h>

// Also creates this rank's log. On failure it warns and returns false.
bool folder_claim(const struct job *job);
// Absolute.
const char *folder_path(void);

// This rank ended well and its log is closed. The last rank to say so deletes the trace.
void folder_discard(void);

#endif
