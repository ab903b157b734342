// --mpi: the flags that Open MPI's compiler wrappers would add.
#ifndef PCLANG_MPI_H
#define PCLANG_MPI_H

#include "driver/pclang/request.h"

void mpi_add_flags(struct request *request, bool links);

#endif
