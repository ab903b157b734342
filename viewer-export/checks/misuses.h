// What one process does wrong by itself: the misuses that its log names, and a bad end.
#ifndef PARTRACE_CHECKS_MISUSES_H
#define PARTRACE_CHECKS_MISUSES_H

#include "viewer-export/checks/history.h"

struct misuses *misuses_new(const struct trace_process *process, struct findings *findings);
// For an `mpi_misuse`. True if MPI cannot carry the call out.
bool misuses_add(struct misuses *misuses, const struct trace_event *event);
// Reports them, and frees.
void misuses_finish(struct misuses *misuses);

// Reports a missing MPI_Finalize. Also reports a call in which MPI has aborted or crashed, unless another
// finding already explains that.
void misuses_check_end(const struct history *history, const struct rank_history *rank);

#endif
