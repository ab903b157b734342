// The causes that cross ranks. Those that the trace does not show, such as a window's fence, are left out.
#ifndef PARTRACE_DRIVER_REPLAY_MPI_CAUSES_H
#define PARTRACE_DRIVER_REPLAY_MPI_CAUSES_H

#include "driver/partrace/replay/causes.h"

struct mpi_causes;

struct mpi_causes *mpi_causes_new(struct causes *causes);
// Takes the events in order of time. `call` is the last one that the thread began.
void mpi_causes_read(struct mpi_causes *mpi, const struct trace_event *event, const struct trace_call *call,
                     struct effect effect, struct milestone here);
// Pairs the messages, and frees `mpi`.
void mpi_causes_finish(struct mpi_causes *mpi);

#endif
