// Nothing but calls of a small function, to price one timed entry or exit.
#include "kernel.h"

enum { CALLS = 10000000 };

__attribute__((noinline)) static uint32_t small_step(uint64_t *state) { return next_random(state); }

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  uint64_t seed = 1;
  uint32_t sum = 0;
  long calls = scaled(CALLS);
  for (long i = 0; i < calls; i++)
    sum += small_step(&seed);
  printf("%ld events, sum %u\n", 2 * calls, sum);
}
