// Follows MPI's requests, messages and collectives, to say which ranks a call waits for. waits.h gives the
// protocol.
#ifndef PARTRACE_ANALYSIS_MPI_WAITS_H
#define PARTRACE_ANALYSIS_MPI_WAITS_H

#include "viewer-export/analysis/open_call.h"

struct mpi_waits;

struct mpi_waits *mpi_waits_new(const struct trace *trace);
void mpi_waits_free(struct mpi_waits *mpi);

void mpi_waits_begin(struct mpi_waits *mpi, const struct open_call *call);
void mpi_waits_add_detail(struct mpi_waits *mpi, struct open_call *call, const struct trace_event *event);
void mpi_waits_end(struct mpi_waits *mpi, const struct open_call *call);
void mpi_waits_forget_thread(struct mpi_waits *mpi, const struct trace_thread *thread);
void mpi_waits_explain(const struct mpi_waits *mpi, const struct open_call *call, struct account *account);

#endif
