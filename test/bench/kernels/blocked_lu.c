// Dense LU factorisation without pivoting. Blocks of one row-major matrix are dealt out to the threads.
#include "kernel.h"

enum { ORDER = 1024, PITCH = ORDER + 8, BLOCK = 32, BLOCKS = ORDER / BLOCK, MATRICES = 16 };
static double *matrix;
static long block_size = BLOCK; // not static knowledge in real codes

static double *block_at(long row, long column) { return matrix + (row * PITCH + column) * block_size; }
static int owner_of(long row, long column) { return (int)((row + column) % thread_count); }

static void subtract_scaled(double *to, const double *from, double factor, long count) {
  for (long i = 0; i < count; i++)
    to[i] -= factor * from[i];
}

// Eliminates with the diagonal block's upper triangle; the diagonal block itself has only the rows below.
static void solve_column(double *block, const double *diagonal, long n) {
  for (long k = 0; k < n; k++)
    for (long row = block == diagonal ? k + 1 : 0; row < n; row++) {
      double factor = block[row * PITCH + k] /= diagonal[k * PITCH + k];
      subtract_scaled(&block[row * PITCH + k + 1], &diagonal[k * PITCH + k + 1], factor, n - k - 1);
    }
}

static void solve_row(double *block, const double *diagonal, long n) {
  for (long k = 0; k < n; k++)
    for (long row = k + 1; row < n; row++)
      subtract_scaled(&block[row * PITCH], &block[k * PITCH], diagonal[row * PITCH + k], n);
}

static void update(double *block, const double *left, const double *above, long n) {
  for (long row = 0; row < n; row++)
    for (long k = 0; k < n; k++)
      subtract_scaled(&block[row * PITCH], &above[k * PITCH], left[row * PITCH + k], n);
}

static void fill(int me) {
  for (long row = share_start(ORDER, me); row < share_start(ORDER, me + 1); row++) {
    uint64_t seed = (uint64_t)row;
    for (long column = 0; column < ORDER; column++)
      matrix[row * PITCH + column] = next_fraction(&seed) + (row == column ? ORDER : 0);
  }
}

static void factorise(int me) {
  for (long k = 0; k < BLOCKS; k++) {
    barrier();
    if (owner_of(k, k) == me)
      solve_column(block_at(k, k), block_at(k, k), block_size);
    barrier();
    for (long i = k + 1; i < BLOCKS; i++)
      if (owner_of(i, k) == me) {
        solve_column(block_at(i, k), block_at(k, k), block_size);
        solve_row(block_at(k, i), block_at(k, k), block_size);
      }
    barrier();
    for (long row = k + 1; row < BLOCKS; row++)
      for (long column = k + 1; column < BLOCKS; column++)
        if (owner_of(row, column) == me)
          update(block_at(row, column), block_at(row, k), block_at(k, column), block_size);
  }
}

static void work(int me) {
  for (long round = 0; round < scaled(MATRICES); round++) {
    fill(me);
    factorise(me);
  }
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  block_size = *(volatile long *)&block_size;
  matrix = allocate((size_t)ORDER * PITCH, sizeof *matrix);
  run_team(work);
  printf("last pivot %.12f\n", matrix[(ORDER - 1L) * PITCH + ORDER - 1]);
}
