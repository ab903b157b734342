// Finds the code that a replay runs: the recorded files if they are unchanged, else the trace's copies.
#ifndef PARTRACE_DRIVER_REPLAY_BINARIES_H
#define PARTRACE_DRIVER_REPLAY_BINARIES_H

#include "driver/partrace/replay/session.h"

// Exits with STATUS_BAD_TRACE if a library that the trace does not keep has changed; with `is_forced`, warns.
// Also warns if this CPU lacks a feature that the recording's had.
void binaries_check(const struct session *session, bool is_forced);

// Returns the executable to run, and sets `library_folder` if that must come first in the library path.
char *binaries_stage(const struct session *session, const struct trace_process *process,
                     char **library_folder);

#endif
