// Races through vectors replay, and vector registers survive the slow paths.
// REQUIRES: avx2
// RUN: %same-and-replays c -O0 %s
// RUN: %same-and-replays c -O3 -march=native %s
#include "../Inputs/race.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum { CELLS = 256 };

AVX2 static uint64_t fold(__m256i vector) {
  uint64_t words[4];
  _mm256_storeu_si256((__m256i *)words, vector);
  return words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
}

AVX2 static __m256i spread(uint64_t seed) {
  return _mm256_mullo_epi32(_mm256_set1_epi32((int)seed), _mm256_setr_epi32(3, 5, 7, 11, 13, 17, 19, 23));
}

AVX2 static uint64_t masked(uint64_t seed) {
  static int cells[CELLS];
  _mm256_maskstore_epi32(&cells[seed % 32], spread(seed), spread(seed >> 3));
  _mm_maskmoveu_si128(_mm_set1_epi8((char)seed), _mm_set1_epi64x((long long)seed), (char *)&cells[40]);
  _mm_sfence();
  return fold(_mm256_maskload_epi32(&cells[(seed >> 5) % 32], spread(seed >> 1))) +
         fold(_mm256_lddqu_si256((const __m256i *)&cells[38]));
}

AVX2 static uint64_t gathered(uint64_t seed) {
  static int cells[CELLS];
  cells[seed % CELLS] = (int)seed;
  const __m256i indices = _mm256_sub_epi32(_mm256_srli_epi32(spread(seed), 24), _mm256_set1_epi32(CELLS / 2));
  const int *middle = &cells[CELLS / 2];
  const __m128i few =
      _mm_mask_i64gather_epi32(_mm_set1_epi32(9), middle, _mm_set_epi64x(-5, (int)(seed % 64)),
                               _mm256_castsi256_si128(spread(seed)), 4);
  return fold(_mm256_mask_i32gather_epi32(spread(1), middle, indices, spread(seed >> 2), 4)) +
         fold(_mm256_zextsi128_si256(few)) +
         fold(_mm256_i32gather_epi64((const long long *)middle, _mm256_castsi256_si128(indices), 2));
}

// The sums stay in vector registers across every miss.
AVX2 static uint64_t vectorised(uint64_t seed) {
  static uint32_t cells[CELLS];
  uint32_t sum = 0;
  for (uint32_t i = 0; i < CELLS; i++) {
    sum += cells[i] * i;
    cells[i] += (uint32_t)seed + i;
  }
  return sum;
}

static uint64_t wider_than_a_line(uint64_t seed) {
  typedef uint64_t wide __attribute__((vector_size(256), aligned(8)));
  static uint64_t cells[CELLS];
  const wide seen = *(volatile wide *)&cells[seed % 8];
  *(volatile wide *)&cells[(seed >> 3) % 8] = seen + seed;
  return seen[0] + 3 * seen[13] + 5 * seen[31];
}

int main(int argc, char **argv) {
  RACE(masked);
  RACE(gathered);
  RACE(vectorised);
  RACE(wider_than_a_line);
}
