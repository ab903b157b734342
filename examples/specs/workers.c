// A master hands out numbers to square. With an argument, worker 2 gives its last result to worker 1 as well.
#include <mpi.h>
#include <stdio.h>

enum { ASK = 1, TASK, STOP, TASKS = 12 };

static int hear(int *total) {
  int result = 0;
  MPI_Status status;
  MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, ASK, MPI_COMM_WORLD, &status);
  *total += result;
  return status.MPI_SOURCE;
}

static void serve(int size) {
  int total = 0;
  for (int task = 1; task <= TASKS; task++)
    MPI_Send(&task, 1, MPI_INT, hear(&total), TASK, MPI_COMM_WORLD);
  for (int worker = 1; worker < size; worker++)
    hear(&total);
  for (int worker = 1; worker < size; worker++)
    MPI_Send(&total, 1, MPI_INT, worker, STOP, MPI_COMM_WORLD);
  printf("total %d\n", total);
}

static void work(int is_faulty) {
  int result = 0;
  for (MPI_Status status = {0}; status.MPI_TAG != STOP;) {
    int task = 0;
    MPI_Send(&result, 1, MPI_INT, 0, ASK, MPI_COMM_WORLD);
    MPI_Recv(&task, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    result = task * task;
  }
  if (is_faulty)
    MPI_Send(&result, 1, MPI_INT, 1, ASK, MPI_COMM_WORLD); // fault
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int size = 0;
  int rank = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    serve(size);
  else
    work(argc > 1 && rank == 2);
  MPI_Finalize();
  return 0;
}
