// An MPI job that only starts and ends. The rank named by its argument, if any, exits with 3.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Finalize();
  return argc > 1 && atoi(argv[1]) == rank ? 3 : 0;
}
