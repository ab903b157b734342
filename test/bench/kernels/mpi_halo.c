// A plate cut into strips, one for each rank: nonblocking halo exchange, and a global residual now and then.
#include "kernel.h"

#include <math.h>
#include <mpi.h>

enum { WIDTH = 512, HEIGHT = 256, STEPS = 12000, STEPS_PER_CHECK = 20 };

static void exchange(double *strip, int above, int below) {
  MPI_Request requests[4];
  MPI_Irecv(strip, WIDTH, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(strip + (HEIGHT + 1L) * WIDTH, WIDTH, MPI_DOUBLE, below, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(strip + WIDTH, WIDTH, MPI_DOUBLE, above, 1, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(strip + (long)HEIGHT * WIDTH, WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void relax(double *to, const double *from) {
  for (long y = 1; y <= HEIGHT; y++)
    for (long at = y * WIDTH + 1; at < (y + 1) * WIDTH - 1; at++)
      to[at] = 0.25 * (from[at - WIDTH] + from[at + WIDTH] + from[at - 1] + from[at + 1]);
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  MPI_Init(NULL, NULL);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  static double strips[2][(HEIGHT + 2) * WIDTH];
  uint64_t seed = (uint64_t)rank;
  for (long i = 0; i < (HEIGHT + 2L) * WIDTH; i++)
    strips[0][i] = strips[1][i] = next_fraction(&seed);
  double residual = 0;
  for (long step = 0; step < scaled(STEPS); step++) {
    exchange(strips[step & 1], (rank + ranks - 1) % ranks, (rank + 1) % ranks);
    relax(strips[~step & 1], strips[step & 1]);
    if (step % STEPS_PER_CHECK)
      continue;
    double mine = 0;
    for (long i = WIDTH; i < (HEIGHT + 1L) * WIDTH; i++)
      mine += fabs(strips[0][i] - strips[1][i]);
    MPI_Allreduce(&mine, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0)
    printf("residual %.9f\n", residual);
  MPI_Finalize();
}
