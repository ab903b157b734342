// Conjugate gradients with OpenMP, on a symmetric matrix in compressed rows whose entries are scattered.
#include "kernel.h"

#include <math.h>
#include <omp.h>

enum { ROWS = 60000, BANDS = 20, ROW_ENTRIES = 2 * BANDS + 1, SOLVES = 24, ITERATIONS = 25 };

struct matrix {
  int *row_starts;
  int *columns;
  double *values;
};

// Each band pairs the rows by a random permutation, which keeps the matrix symmetric.
static struct matrix make_matrix(void) {
  struct matrix a = {allocate(ROWS + 1, sizeof(int)), allocate((size_t)ROWS * ROW_ENTRIES, sizeof(int)),
                     allocate((size_t)ROWS * ROW_ENTRIES, sizeof(double))};
  uint64_t seed = 1;
  for (int row = 0; row <= ROWS; row++)
    a.row_starts[row] = row * ROW_ENTRIES;
  for (int band = 0; band < BANDS; band++) {
    long stride = 30L * (next_random(&seed) % 2000) + 7;
    for (int row = 0; row < ROWS; row++) {
      int other = (int)((row * stride + band) % ROWS);
      int here = a.row_starts[row] + 2 * band;
      int there = a.row_starts[other] + 2 * band + 1;
      a.columns[here] = other;
      a.columns[there] = row;
      a.values[here] = a.values[there] = -next_fraction(&seed);
    }
  }
  for (int row = 0; row < ROWS; row++) {
    a.columns[a.row_starts[row + 1] - 1] = row;
    a.values[a.row_starts[row + 1] - 1] = 1.5 * BANDS;
  }
  return a;
}

static void multiply(const struct matrix *a, const double *x, double *y) {
#pragma omp parallel for
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
    for (int k = a->row_starts[row]; k < a->row_starts[row + 1]; k++)
      sum += a->values[k] * x[a->columns[k]];
    y[row] = sum;
  }
}

static double dot(const double *x, const double *y) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < ROWS; i++)
    sum += x[i] * y[i];
  return sum;
}

static void combine(double *to, double keep, double add, const double *from) {
#pragma omp parallel for
  for (int i = 0; i < ROWS; i++)
    to[i] = keep * to[i] + add * from[i];
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  omp_set_num_threads(thread_count);
  struct matrix a = make_matrix();
  static double b[ROWS], x[ROWS], residual[ROWS], direction[ROWS], product[ROWS];
  for (int i = 0; i < ROWS; i++)
    b[i] = 1 + i % 7;
  for (long solve = 0; solve < scaled(SOLVES); solve++) {
    combine(x, 0, 0, b);
    combine(residual, 0, 1, b);
    combine(direction, 0, 1, b);
    double norm = dot(residual, residual);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
      multiply(&a, direction, product);
      double step = norm / dot(direction, product);
      combine(x, 1, step, direction);
      combine(residual, 1, -step, product);
      double next_norm = dot(residual, residual);
      combine(direction, next_norm / norm, 1, residual);
      norm = next_norm;
    }
    combine(b, 0, 1 / sqrt(dot(x, x)), x);
  }
  printf("norm %.6f\n", sqrt(dot(x, x)));
  free(a.row_starts);
  free(a.columns);
  free(a.values);
}
