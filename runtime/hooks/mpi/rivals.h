// Under chaos, a call that may take any of several messages takes a random one of those that have arrived.
// MPI orders only the messages of one sender, so each choice is one that it could have made itself.
#ifndef PARTRACE_HOOKS_MPI_RIVALS_H
#define PARTRACE_HOOKS_MPI_RIVALS_H

#include "runtime/debug/chaos.h"
#include "runtime/hooks/mpi/operation.h"

// Replaces a wildcard source by one whose message waits, if there is any.
struct address rivals_narrow(const struct communicator *communicator, struct address from);

#endif
