// The crew's transport under mpirun.
#ifndef PARTRACE_MODEL_CREW_MPI_H
#define PARTRACE_MODEL_CREW_MPI_H

#include "viewer-export/model/crew.h"

// False unless the ranks are enlisted, and have not shared a reading yet.
bool crew_mpi_start(struct crew *crew);
void crew_mpi_finish(void);
bool crew_mpi_send(uint32_t worker, const void *data, size_t size);
bool crew_mpi_receive(uint32_t worker, GByteArray *bytes);

#endif
