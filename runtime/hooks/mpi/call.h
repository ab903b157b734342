// How every MPI wrapper enters and leaves its hook. Free of mpi.h, for wrappers that ignore the prototypes.
#ifndef PARTRACE_HOOKS_MPI_CALL_H
#define PARTRACE_HOOKS_MPI_CALL_H

#include "runtime/hooks/hook.h"

// As hook_enter and hook_leave.
bool library_enter(struct hook *hook, enum call_id call, uint64_t argument);
void library_leave(struct hook *hook);

// library_enter, then `begin`.
bool library_begin(struct hook *hook, enum call_id call, uint64_t argument);
// Logs `end`. Replay has made the real call too, so it stops if `result` is not the recorded one.
int library_log_end(struct hook *hook, int result);
// library_log_end, then library_leave.
int library_end(struct hook *hook, int result);

#endif
