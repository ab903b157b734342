// Heat diffusion in a cube: a seven-point stencil over slabs, through arrays of row pointers.
#include "kernel.h"

enum { SIDE = 130, STEPS = 800 };
static double ***grids[2];

static double ***make_grid(void) {
  double *cells = allocate((size_t)SIDE * SIDE * SIDE, sizeof *cells);
  double ***planes = (double ***)allocate(SIDE, sizeof *planes);
  for (long z = 0; z < SIDE; z++) {
    planes[z] = (double **)allocate(SIDE, sizeof **planes);
    for (long y = 0; y < SIDE; y++)
      planes[z][y] = cells + (z * SIDE + y) * SIDE;
  }
  return planes;
}

static void relax(double ***to, double ***from, long first, long end) {
  for (long z = first; z < end; z++)
    for (long y = 1; y < SIDE - 1; y++)
      for (long x = 1; x < SIDE - 1; x++)
        to[z][y][x] = 0.4 * from[z][y][x] + 0.1 * (from[z - 1][y][x] + from[z + 1][y][x] + from[z][y - 1][x] +
                                                   from[z][y + 1][x] + from[z][y][x - 1] + from[z][y][x + 1]);
}

static void work(int me) {
  for (long step = 0; step < scaled(STEPS); step++) {
    relax(grids[~step & 1], grids[step & 1], 1 + share_start(SIDE - 2, me),
          1 + share_start(SIDE - 2, me + 1));
    barrier();
  }
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  grids[0] = make_grid();
  grids[1] = make_grid();
  uint64_t seed = 1;
  for (long i = 0; i < (long)SIDE * SIDE * SIDE; i++)
    grids[0][0][0][i] = next_fraction(&seed);
  run_team(work);
  printf("centre %.12f\n", grids[0][SIDE / 2][SIDE / 2][SIDE / 2]);
}
