// The one body of every MPI call of a rank that runs alone. It calls nothing in MPI: it steps through the
// call's events in the log, and applies the call's records from the tape.
#ifndef PARTRACE_HOOKS_MPI_ALONE_PLAYBACK_H
#define PARTRACE_HOOKS_MPI_ALONE_PLAYBACK_H

#include "runtime/hooks/mpi/gate.h"

long playback_call(const struct gate_call *call);

#endif
