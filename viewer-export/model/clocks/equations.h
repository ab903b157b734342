// Symmetric, positive definite equations with two unknowns for each clock, which couple pairs of clocks.
#ifndef PARTRACE_CLOCKS_EQUATIONS_H
#define PARTRACE_CLOCKS_EQUATIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef double equation_block[2][2];

struct coupling {
  size_t row;
  size_t column;
  equation_block block; // its transpose is implied
};

struct equations {
  size_t count;         // of clocks
  const bool *is_fixed; // by clock: its unknowns are 0
  equation_block *diagonal;
  GArray *couplings; // of struct coupling
  double *right_side;
};

void equations_solve(const struct equations *equations, double *unknowns);

#endif
