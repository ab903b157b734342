// Rank 0 prints a hash of the order in which the other ranks' messages arrive.
#include <mpi.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum { ROUNDS = 8, LONGEST_PAUSE = 2000 };

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  unsigned hash = 0;
  for (int round = 0; round < ROUNDS; round++) {
    unsigned value = 0;
    if (rank) {
      getrandom(&value, sizeof value, 0);
      usleep(value % LONGEST_PAUSE);
      MPI_Send(&value, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD);
    }
    for (int sender = 1; rank == 0 && sender < ranks; sender++) {
      MPI_Recv(&value, 1, MPI_UNSIGNED, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      hash = hash * 31 + value;
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == 0)
    printf("%d ranks: %08x\n", ranks, hash);
  MPI_Finalize();
}
