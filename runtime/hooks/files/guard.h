// The last defence of the user's files, against calls that no wrapper sees.
#ifndef PARTRACE_HOOKS_FILES_GUARD_H
#define PARTRACE_HOOKS_FILES_GUARD_H

// Replay, before any thread starts: has the kernel refuse changes outside the output folder, the session's
// folder and /dev. Does nothing without Landlock, or in an MPI program: Landlock would also keep its ranks
// from reading each other's memory, as their transports do.
void guard_user_files(void);

#endif
