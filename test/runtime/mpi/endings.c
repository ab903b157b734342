// A job that ends badly replays up to its end. Rank 0 ends it with wildcard receives that have matched but
// that it never completed, while its peers are inside a receive and a barrier.
// RUN: %mpi-app
// RUN: %replays --records 1 --status 7 -- %mpirun -n 3 ./app abort | FileCheck %s
// RUN: partrace info replays-1/trace-1 | FileCheck %s --check-prefix=ABORT
// RUN: %replays --records 1 --status 139 -- %mpirun -n 3 ./app crash | FileCheck %s
// RUN: %replays --records 1 --status 137 -- %mpirun -n 3 ./app kill multiple | FileCheck %s
// RUN: %replays --records 1 --status 6 -- %mpirun -n 3 ./app fatal | FileCheck %s
// Alone, a rank ends in the same way.
// RUN: %status 7 partrace replay --rank 0 replays-1/trace-1 | diff replays-1/record-1.out -
// RUN: %status 139 partrace replay --rank 0 replays-2/trace-1 | diff replays-2/record-1.out -
// RUN: %status 137 partrace replay --rank 0 replays-3/trace-1 | diff replays-3/record-1.out -
// RUN: %status 6 partrace replay --rank 0 replays-4/trace-1 | diff replays-4/record-1.out -
// CHECK: received
// ABORT: MPI_Abort
#include "Inputs/test.h"

#include <signal.h>

enum { EACH = 20, COUNT = 2 * EACH };

static void receive_every_other(void) {
  static int data[COUNT];
  MPI_Request requests[COUNT];
  for (int i = 0; i < COUNT; i++)
    MPI_Irecv(&data[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[i]);
  for (int i = 1; i < COUNT; i += 2) {
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    mix(data[i]);
  }
  printf("received %08x\n", hash);
  fflush(stdout);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  for (int i = 0; rank > 0 && i < EACH; i++) {
    jitter();
    MPI_Ssend(&(int){(rank * 100) + i}, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  if (rank == 1)
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank > 0)
    MPI_Barrier(MPI_COMM_WORLD);

  receive_every_other();
  if (has_argument(argv, "abort"))
    MPI_Abort(MPI_COMM_WORLD, 7);
  if (has_argument(argv, "fatal"))
    MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD);
  if (has_argument(argv, "kill"))
    raise(SIGKILL);
  static int *volatile nowhere;
  return *nowhere; // NOLINT(clang-analyzer-core.NullDereference)
}
