// MPI-IO runs again in replay, and a read that gives other data is a divergence.
// RUN: %mpi-app
// RUN: printf abcdefgh > input
// RUN: %replays --records 1 -- %mpirun -n 2 ./app 2>&1 | FileCheck %s --implicit-check-not=partrace
// CHECK: read
// RUN: printf abcdefgX > input
// RUN: %status 67 partrace replay replays-1/trace-1 2>&1 | FileCheck %s --check-prefix=CHANGED
#include "Inputs/test.h"

#include <time.h>

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  static short data[2];
  MPI_File file;
  MPI_Request request;
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_File_iread_at(file, 2L * rank, data, 1, MPI_SHORT, &request);
  for (int done = 0; !done; mix(done))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  // CHANGED: files.c:[[@LINE+1]]
  MPI_File_read_at_all(file, 4 + (2L * rank), data + 1, 1, MPI_SHORT, MPI_STATUS_IGNORE);
  REQUIRE(memcmp(data, rank ? "cdgh" : "abef", 4) == 0);
  MPI_File_close(&file);
  mix(clock());
  report("read");
  MPI_Finalize();
}
