// One rank's recording stops while its requests are live. The job goes on, and can still make a window.
// RUN: %mpi-app
// RUN: %mpirun -n 2 ./app 2>&1 | FileCheck %s
// RUN: %mpirun -n 2 ./app multiple 2>&1 | FileCheck %s
// CHECK-DAG: partrace: warning: {{.*}}record
// CHECK-DAG: counted 2
#include "Inputs/test.h"

#include <sys/resource.h>

static void exhaust_log(void) {
  struct rlimit old;
  getrlimit(RLIMIT_FSIZE, &old);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, old.rlim_max});
  for (int i = 0; i < 100000; i++)
    MPI_Wtime();
  setrlimit(RLIMIT_FSIZE, &old);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  int other = 1 - rank;
  int data[2];
  MPI_Request requests[4];
  MPI_Irecv(&data[0], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&rank, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Recv_init(&data[1], 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[2]);
  MPI_Send_init(&rank, 1, MPI_INT, other, 1, MPI_COMM_WORLD, &requests[3]);
  if (rank == 1)
    exhaust_log();
  MPI_Startall(2, requests + 2);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  REQUIRE(data[0] == other && data[1] == other);

  int *counter;
  MPI_Win window;
  MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
  *counter = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_unlock(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    printf("counted %d\n", *counter);
  MPI_Win_free(&window);
  MPI_Finalize();
}
