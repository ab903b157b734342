// The MPI program of the examples. With an argument, rank 1 is late.
#include <mpi.h>
#include <unistd.h>

int main(int count, char **arguments) {
  int rank = 0;
  int size = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = 0, value = 0; round < 3; round++) {
    if (count > 1 && rank == 1)
      usleep(300000);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 7, &value, 1, MPI_INT, (rank + size - 1) % size, 7,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
