// Races through scatters, compression and narrowing stores replay. Mask registers survive the slow paths.
// REQUIRES: avx512
// RUN: %same-and-replays c -O0 %s
// RUN: %same-and-replays c -O3 -march=native -mprefer-vector-width=512 %s
#include "../Inputs/race.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f")))

enum { CELLS = 256 };

AVX512 static __m512i spread(uint64_t seed) {
  return _mm512_mullo_epi32(_mm512_set1_epi32((int)seed),
                            _mm512_setr_epi32(3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59));
}

AVX512 static uint64_t fold(__m512i vector) {
  return (uint32_t)_mm512_reduce_add_epi32(_mm512_mullo_epi32(vector, spread(1)));
}

// Lanes collide, and the highest must win.
AVX512 static uint64_t scattered(uint64_t seed) {
  static int cells[CELLS];
  _mm512_mask_i32scatter_epi32(cells, (__mmask16)seed, _mm512_srli_epi32(spread(seed), 26), spread(seed), 4);
  return fold(_mm512_mask_i32gather_epi32(spread(1), (__mmask16)(seed >> 9),
                                          _mm512_srli_epi32(spread(seed >> 1), 26), cells, 4));
}

AVX512 static uint64_t compressed(uint64_t seed) {
  static int cells[CELLS];
  _mm512_mask_compressstoreu_epi32(&cells[seed % 32], (__mmask16)seed, spread(seed));
  _mm512_mask_cvtepi32_storeu_epi8(&cells[(seed >> 7) % 32], (__mmask16)seed, spread(seed));
  return fold(_mm512_maskz_expandloadu_epi32((__mmask16)seed, &cells[(seed >> 5) % 32]));
}

AVX512 static uint64_t conditional(uint64_t seed) {
  static uint32_t cells[CELLS];
  static uint32_t targets[CELLS];
  uint32_t sum = 0;
  for (uint32_t i = 0; i < CELLS; i++)
    if ((cells[i] + seed) % 4 != 0)
      sum += targets[(cells[i] + i) % CELLS];
  for (uint32_t i = 0; i < CELLS; i++)
    if ((i * (uint32_t)seed) & 64)
      cells[i] = sum + i;
  targets[seed % CELLS] = (uint32_t)seed;
  return sum;
}

int main(int argc, char **argv) {
  RACE(scattered);
  RACE(compressed);
  RACE(conditional);
}
