// Least-significant-digit radix sort: private histograms, a shared prefix sum, and a scatter to everywhere.
#include "kernel.h"

enum { KEYS = 1 << 22, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SORTS = 48 };
static uint32_t *buffers[2];
static uint32_t histograms[MAX_THREADS][DIGITS];

static void sort_by_digit(int me, uint32_t *to, const uint32_t *from, int shift) {
  long first = share_start(KEYS, me);
  long end = share_start(KEYS, me + 1);
  uint32_t *histogram = histograms[me];
  for (int digit = 0; digit < DIGITS; digit++)
    histogram[digit] = 0;
  for (long i = first; i < end; i++)
    histogram[from[i] >> shift & (DIGITS - 1)]++;
  barrier();
  uint32_t places[DIGITS];
  uint32_t place = 0;
  for (int digit = 0; digit < DIGITS; digit++)
    for (int thread = 0; thread < thread_count; thread++) {
      if (thread == me)
        places[digit] = place;
      place += histograms[thread][digit];
    }
  for (long i = first; i < end; i++)
    to[places[from[i] >> shift & (DIGITS - 1)]++] = from[i];
  barrier();
}

static void work(int me) {
  for (long sort = 0; sort < scaled(SORTS); sort++) {
    for (long i = share_start(KEYS, me); i < share_start(KEYS, me + 1); i++) {
      uint64_t seed = (uint64_t)(i * i + sort);
      buffers[0][i] = next_random(&seed);
    }
    for (int pass = 0; pass < 32 / DIGIT_BITS; pass++)
      sort_by_digit(me, buffers[~pass & 1], buffers[pass & 1], pass * DIGIT_BITS);
  }
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  buffers[0] = allocate(KEYS, sizeof(uint32_t));
  buffers[1] = allocate(KEYS, sizeof(uint32_t));
  run_team(work);
  long disorders = 0;
  for (long i = 1; i < KEYS; i++)
    disorders += buffers[0][i - 1] > buffers[0][i];
  printf("median %u, %ld out of order\n", buffers[0][KEYS / 2], disorders);
}
