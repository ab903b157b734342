// Usage: talk ring|reduce|pipeline STEPS PAUSE_US
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void exchange(int to, int from) {
  int out = 0;
  int in = 0;
  MPI_Sendrecv(&out, 1, MPI_INT, to, 0, &in, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (long step = 0; step < strtol(argv[2], NULL, 10); step++) {
    usleep(strtol(argv[3], NULL, 10));
    if (strcmp(argv[1], "pipeline") == 0) {
      exchange(rank + 1 < size ? rank + 1 : MPI_PROC_NULL, rank ? rank - 1 : MPI_PROC_NULL);
      continue;
    }
    exchange((rank + 1) % size, (rank + size - 1) % size);
    exchange((rank + size - 1) % size, (rank + 1) % size);
    if (strcmp(argv[1], "reduce") == 0)
      MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
