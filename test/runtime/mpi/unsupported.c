// What cannot be replayed yet still works, and is named in a warning and in the trace.
// RUN: %mpi-app
// RUN: OMPI_MCA_osc=pt2pt %mpirun -n 1 ./app 2>&1 | FileCheck %s
// RUN: partrace info | FileCheck %s
#include "Inputs/test.h"

static int probe_on_deletion(MPI_Comm comm, int key, void *value, void *state) {
  (void)key, (void)value, (void)state;
  int found;
  // CHECK-DAG: receiving or waiting inside a callback of MPI
  return MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &found, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  start(argv);
  double *sum;
  MPI_Win window;
  MPI_Win_allocate(sizeof *sum, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &sum, &window);
  *sum = 1;
  MPI_Win_fence(0, window);
  // CHECK-DAG: floating-point MPI_Accumulate without a lock
  MPI_Accumulate(&(double){2}, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, window);
  MPI_Win_fence(0, window);
  REQUIRE(*sum == 3);
  MPI_Win_lock_all(0, window);
  // CHECK-DAG: polling a window with MPI_Win_sync
#pragma nounroll
  for (int i = 0; i < argc + 1; i++)
    MPI_Win_sync(window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);

  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, probe_on_deletion, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Finalize();
}
