// Logs the shape of a Cartesian or graph communicator, for spec files and views. Replay does not need it.
#ifndef PARTRACE_HOOKS_MPI_TOPOLOGY_H
#define PARTRACE_HOOKS_MPI_TOPOLOGY_H

#include "runtime/hooks/mpi/communicator.h"

// After communicator_add_child. The communicator may be MPI_COMM_NULL.
void topology_log(struct hook *hook, MPI_Comm comm);

#endif
