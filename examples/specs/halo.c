// Averages a value with its four neighbours on a torus. With an argument, rank 1 sends a halo too many.
#include <mpi.h>
#include <stdio.h>

enum { NORTH, SOUTH, WEST, EAST, SIDES, STEPS = 5 };

static double exchange(double value, MPI_Comm torus, const int *neighbours) {
  MPI_Request sends[SIDES];
  for (int side = 0; side < SIDES; side++)
    MPI_Isend(&value, 1, MPI_DOUBLE, neighbours[side], side, torus, &sends[side]);
  double total = value;
  for (int side = 0; side < SIDES; side++) {
    double halo = 0;
    MPI_Recv(&halo, 1, MPI_DOUBLE, neighbours[side], side ^ 1, torus, MPI_STATUS_IGNORE);
    total += halo;
  }
  MPI_Waitall(SIDES, sends, MPI_STATUSES_IGNORE);
  return total / (SIDES + 1);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int size = 0;
  int rank = 0;
  int sides[2] = {0};
  int neighbours[SIDES];
  MPI_Comm torus;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, (int[]){1, 1}, 1, &torus);
  MPI_Comm_rank(torus, &rank);
  MPI_Cart_shift(torus, 0, 1, &neighbours[NORTH], &neighbours[SOUTH]);
  MPI_Cart_shift(torus, 1, 1, &neighbours[WEST], &neighbours[EAST]);

  double value = rank;
  double sum = 0;
  for (int step = 1; step <= STEPS; step++) {
    value = exchange(value, torus, neighbours);
    if (argc > 1 && rank == 1 && step == 3)
      MPI_Send(&value, 1, MPI_DOUBLE, neighbours[NORTH], SIDES, torus); // fault
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, torus);
  }
  if (rank == 0)
    printf("sum %g\n", sum);
  MPI_Comm_free(&torus);
  MPI_Finalize();
  return 0;
}
