// Deadlocks that did not strike. MPI may make a standard send wait for its receive, and a collective call for
// all members. This runs the history again as if it did.
#ifndef PARTRACE_CHECKS_BUFFERING_H
#define PARTRACE_CHECKS_BUFFERING_H

#include "viewer-export/checks/history.h"

void buffering_check(const struct history *history);

#endif
