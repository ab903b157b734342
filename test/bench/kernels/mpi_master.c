// A master that answers whichever worker asks first. Messages are empty, so nothing hides the cost of a call.
#include "kernel.h"

#include <mpi.h>

enum { REQUESTS = 1000000, TAG_ASK = 1, TAG_WORK, TAG_STOP };

static long serve(int workers) {
  long answered = 0;
  while (workers) {
    MPI_Status status;
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    int has_work = answered < scaled(REQUESTS);
    MPI_Send(NULL, 0, MPI_BYTE, status.MPI_SOURCE, has_work ? TAG_WORK : TAG_STOP, MPI_COMM_WORLD);
    answered += has_work;
    workers -= !has_work;
  }
  return answered;
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  MPI_Init(NULL, NULL);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0)
    printf("%ld requests answered\n", serve(ranks - 1));
  for (MPI_Status status = {.MPI_TAG = TAG_WORK}; rank && status.MPI_TAG == TAG_WORK;) {
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_ASK, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  }
  MPI_Finalize();
}
