// Invalid arguments give the errors that they give without the wrappers, from the same functions.
// RUN: %mpi-app
// RUN: pclang --mpi %s unrecorded.o -o plain
// RUN: %mpirun -n 1 ./plain > plain.txt
// RUN: FileCheck %s < plain.txt
// RUN: %mpirun -n 1 ./app | diff plain.txt -
// RUN: %mpirun -n 1 ./app multiple | diff plain.txt -
// RUN: partrace replay | diff plain.txt -
// CHECK: MPI_Send: MPI_ERR_RANK
// CHECK: MPI_Allreduce: MPI_ERR_OP
#include "Inputs/test.h"

#include <stdarg.h>

// Open MPI passes the failing function's name as a further argument.
static void print_error(MPI_Comm *comm, int *code, ...) {
  (void)comm;
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(*code, text, &length);
  va_list rest;
  va_start(rest, code);
  printf("%s: %s\n", va_arg(rest, const char *), text);
  va_end(rest);
}

#define FAILS(call) REQUIRE((call) != MPI_SUCCESS)

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(print_error, &handler);
  MPI_Comm_set_errhandler(world, handler);
  MPI_Datatype uncommitted;
  MPI_Type_contiguous(2, MPI_INT, &uncommitted);
  int data[2] = {0};
  int flag;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status *ignore = MPI_STATUS_IGNORE;

  FAILS(MPI_Send(data, 1, MPI_INT, 5, 0, world));
  FAILS(MPI_Send(data, 1, MPI_INT, 0, -5, world));
  FAILS(MPI_Send(data, -1, MPI_INT, 0, 0, world));
  FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, world));
  FAILS(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, world));
  FAILS(MPI_Send(data, 1, uncommitted, 0, 0, world));
  FAILS(MPI_Ssend(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  FAILS(MPI_Isend(data, 1, MPI_INT, 0, 0, world, NULL));
  FAILS(MPI_Recv(data, 1, MPI_INT, 5, 0, world, ignore));
  FAILS(MPI_Recv(data, 1, uncommitted, MPI_ANY_SOURCE, 0, world, ignore));
  FAILS(MPI_Irecv(NULL, 1, MPI_INT, MPI_ANY_SOURCE, 0, world, &request));
  FAILS(MPI_Sendrecv(data, 1, MPI_INT, 0, 0, data + 1, 1, MPI_INT, 5, 0, world, ignore));
  FAILS(MPI_Iprobe(5, 0, world, &flag, ignore));
  FAILS(MPI_Probe(0, -5, world, ignore));
  FAILS(MPI_Wait(NULL, ignore));
  FAILS(MPI_Testany(-1, &request, data, &flag, ignore));
  FAILS(MPI_Cancel(&request));
  FAILS(MPI_Request_free(&request));
  FAILS(MPI_Start(&request));
  FAILS(MPI_Startall(1, &request));
  FAILS(MPI_Bcast(data, 1, MPI_INT, 5, world));
  FAILS(MPI_Gatherv(data, 1, MPI_INT, data + 1, NULL, NULL, MPI_INT, 0, world));
  FAILS(MPI_Alltoallw(data, data, data, NULL, data, data, data, NULL, world));
  FAILS(MPI_Neighbor_alltoall(data, 1, MPI_INT, data + 1, 1, MPI_INT, world));
  FAILS(MPI_Barrier(MPI_COMM_NULL));
  FAILS(MPI_Comm_free(&world));
  FAILS(MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_OP_NULL, world));
  MPI_Finalize();
}
