// Open MPI's rdma component, with the window's twin in shared memory: accumulations between fences keep their
// order, and a fetch through a derived type replays, though the component gives its own pointers for data.
// RUN: %mpi-app
// RUN: OMPI_MCA_osc=rdma,sm %replays --records 1 -- %mpirun -n 3 ./app 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// CHECK: fenced
// CHECK-NEXT: derived
#include "Inputs/test.h"

enum { COUNT = 20 };

static MPI_Win window;
static long cells[2 * COUNT];
static long values[COUNT];
static long fetched[COUNT];

static void swap_between_fences(void) {
  MPI_Win_fence(0, window);
  for (int i = 0; i < COUNT; i++) {
    jitter();
    values[i] = (rank * COUNT) + i;
    MPI_Get_accumulate(&values[i], 1, MPI_LONG, &fetched[i], 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_REPLACE,
                       window);
  }
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void swap_alternate_cells(void) {
  MPI_Datatype alternate;
  MPI_Type_vector(COUNT, 1, 2, MPI_LONG, &alternate);
  MPI_Type_commit(&alternate);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Get_accumulate(values, COUNT, MPI_LONG, fetched, COUNT, MPI_LONG, 0, 0, 1, alternate, MPI_REPLACE,
                     window);
  MPI_Win_unlock(0, window);
  MPI_Type_free(&alternate);
}

static void report_fetched(const char *part) {
  for (int i = 0; i < COUNT; i++)
    mix(fetched[i]);
  report(part);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  swap_between_fences();
  report_fetched("fenced");
  swap_alternate_cells();
  report_fetched("derived");
  MPI_Win_free(&window);
  MPI_Finalize();
}
