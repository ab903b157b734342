// The start of a process that a launcher or the supervisor has made for a rank.
//
// A debugger must be the parent of its program. So the process of a debugged rank only stands in for it: it
// leaves its environment in the session, and the debugger's child joins the job with that.
#ifndef PARTRACE_DRIVER_REPLAY_RANK_H
#define PARTRACE_DRIVER_REPLAY_RANK_H

#include <glib.h>
#include <stdint.h>

#define RANK_START_OPTION "start-rank"
// The supervisor makes the first for the debugged rank. Its stand-in answers with the second.
#define RANK_DEBUGGED_FILE "rank-%u.debugged"
#define RANK_ENVIRONMENT_FILE "environment"

// `rank` is a number, or null if the launcher tells it.
G_NORETURN void rank_start(const char *session_folder, const char *rank);
// In the debugger's child.
G_NORETURN void rank_start_debugged(const char *session_folder, uint32_t rank);

#endif
