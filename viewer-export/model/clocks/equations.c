// Conjugate gradients, with the diagonal blocks as the preconditioner.
#include "viewer-export/model/clocks/equations.h"

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_autofree

#define TOLERANCE 1e-8 // of the squared residual
// Keeps a block invertible when all of a clock's samples have one place.
#define DAMPING (1 + 1e-10)

enum { ITERATIONS_PER_UNKNOWN = 3 };

static void multiply(const struct equations *equations, const double *in, double *out) {
  for (size_t i = 0; i < 2 * equations->count; i++) {
    const double *row = equations->diagonal[i / 2][i % 2];
    out[i] = row[i % 2] * DAMPING * in[i] + row[1 - i % 2] * in[i ^ 1];
  }
  for (guint i = 0; i < equations->couplings->len; i++) {
    const struct coupling *coupling = &g_array_index(equations->couplings, struct coupling, i);
    for (size_t row = 0; row < 2; row++)
      for (size_t column = 0; column < 2; column++) {
        out[2 * coupling->row + row] += coupling->block[row][column] * in[2 * coupling->column + column];
        out[2 * coupling->column + column] += coupling->block[row][column] * in[2 * coupling->row + row];
      }
  }
}

static void precondition(const struct equations *equations, const double *in, double *out) {
  for (size_t i = 0; i < equations->count; i++) {
    double first = equations->diagonal[i][0][0] * DAMPING;
    double second = equations->diagonal[i][1][1] * DAMPING;
    double mixed = equations->diagonal[i][0][1];
    double scale = equations->is_fixed[i] ? 0 : 1 / (first * second - mixed * mixed);
    out[2 * i] = scale * (second * in[2 * i] - mixed * in[2 * i + 1]);
    out[2 * i + 1] = scale * (first * in[2 * i + 1] - mixed * in[2 * i]);
  }
}

static double dot(const double *a, const double *b, size_t size) {
  double sum = 0;
  for (size_t i = 0; i < size; i++)
    sum += a[i] * b[i];
  return sum;
}

void equations_solve(const struct equations *equations, double *unknowns) {
  size_t size = 2 * equations->count;
  g_autofree double *residual = g_memdup2(equations->right_side, size * sizeof(double));
  g_autofree double *direction = g_new0(double, size);
  g_autofree double *image = g_new0(double, size);
  memset(unknowns, 0, size * sizeof(double));
  precondition(equations, residual, direction);
  double norm = dot(residual, direction, size);
  double goal = norm * TOLERANCE;
  for (size_t iteration = 0; iteration < ITERATIONS_PER_UNKNOWN * size && norm > goal; iteration++) {
    multiply(equations, direction, image);
    double curvature = dot(direction, image, size);
    if (!(curvature > 0))
      return;
    for (size_t i = 0; i < size; i++) {
      unknowns[i] += norm / curvature * direction[i];
      residual[i] -= norm / curvature * image[i];
    }
    precondition(equations, residual, image);
    double next_norm = dot(residual, image, size);
    for (size_t i = 0; i < size; i++)
      direction[i] = image[i] + next_norm / norm * direction[i];
    norm = next_norm;
  }
}
// NOLINTEND(clang-analyzer-unix.Malloc)
