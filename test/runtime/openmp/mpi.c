// Regions in every rank, with MPI calls from their tasks.
// RUN: %pclang -O1 -fopenmp --mpi %s -o program
// RUN: %replays --records 1 -- %mpirun -n 2 ./program | FileCheck %s
#include "Inputs/test.h"

#include <mpi.h>

int main(void) {
  int provided = 0, rank = 0, sum = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp taskloop reduction(+ : sum)
  for (int i = 0; i < 40; i++) {
    int value = i;
    if (rank)
      MPI_Send(&value, 1, MPI_INT, 0, i, MPI_COMM_WORLD);
    else
      MPI_Recv(&value, 1, MPI_INT, 1, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    mark(sum += value);
  }
  // CHECK: sum 780, trail
  if (!rank)
    printf("sum %d, trail %08x\n", sum, trail);
  MPI_Finalize();
}
