// Draws the upper half of the Mandelbrot set on several ranks, more slowly than it could.
// docs/tutorial.md finds out why.
#include <mpi.h>
#include <partrace.h>
#include <stdio.h>

enum { WIDTH = 800, HEIGHT = 400, MOST_STEPS = 1000 };

static int shares[HEIGHT][WIDTH];
static int picture[HEIGHT][WIDTH];

static int count_steps(double real, double imaginary) {
  double x = 0;
  double y = 0;
  int steps = 0;
  for (; steps < MOST_STEPS && x * x + y * y < 4; steps++) {
    double next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

__attribute__((noinline)) static long draw_row(int row) {
  long steps = 0;
  for (int column = 0; column < WIDTH; column++) {
    shares[row][column] = count_steps(2.5 * column / WIDTH - 2, 1.25 - 1.25 * row / HEIGHT);
    steps += shares[row][column];
  }
  return steps;
}

static int owner_of(int row, int ranks) { return row * ranks / HEIGHT; }

int main(int argc, char **argv) {
  int rank;
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  for (int row = 0; row < HEIGHT; row++) {
    if (owner_of(row, ranks) == rank) {
      long steps = draw_row(row);
      partrace_counter("steps", steps);
    }
  }
  MPI_Reduce(shares, picture, HEIGHT * WIDTH, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);

  int inside = 0;
  for (int pixel = 0; rank == 0 && pixel < HEIGHT * WIDTH; pixel++)
    inside += picture[pixel / WIDTH][pixel % WIDTH] == MOST_STEPS;
  if (rank == 0)
    printf("%d pixels are inside\n", inside);
  MPI_Finalize();
}
