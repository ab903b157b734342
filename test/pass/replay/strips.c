// Races inside loops that run in strips replay, and the loops compute what they did before.
// RUN: for flags in -O1 -O2 '-O3 -march=native -fPIC'; do %same-and-replays c $flags %s || exit; done
// RUN: %pclang -O2 -Rpass-analysis=partrace -c %s 2>&1 | FileCheck %s
#define RACE_ROUNDS 300
#include "../Inputs/race.h"

#include <setjmp.h>

enum { CELLS = 12000, SIDE = 24, PITCH = 40 };

// Short loops, single strips and several. Other threads touch one end or the other.
// CHECK-DAG: remark: forward: {{.*}}; 1 loops in strips
static uint64_t forward(uint64_t seed) {
  static uint32_t cells[CELLS];
  const long count = (long)(seed % (seed & 1 << 20 ? 40 : CELLS / 2));
  uint32_t *start = cells + (seed >> 24) % (CELLS / 2);
  uint32_t sum = 0;
  for (long i = 0; i < count; i++)
    sum += start[i] = start[i] * 3 + (uint32_t)seed;
  return sum;
}

// CHECK-DAG: remark: backward: {{.*}}; 1 loops in strips
static uint64_t backward(uint64_t seed) {
  static struct {
    uint64_t key, unused[10], value;
  } cells[1000];
  cells[(seed >> 12) % 1000].key = seed;
  for (long i = 999, end = (long)(seed % 999); i > end; i--)
    seed ^= cells[i - 1].value = (cells[i].key + (uint64_t)i) * 5;
  return seed + cells[seed % 1000].value;
}

// A miss or a poll in the middle of a strip lets others take its areas.
// CHECK-DAG: remark: indirect: {{.*}}; 1 loops in strips
static uint64_t indirect(uint64_t seed) {
  static uint32_t places[600];
  static uint64_t cells[256];
  for (long i = 0, count = (long)(seed % 600); i < count; i++) {
    places[i] = places[i] * 5 + (uint32_t)(seed >> 8);
    seed += cells[places[i] % 256]++;
  }
  return seed;
}

// Rows, inner loops of any length or none, and arrays that overlap.
// CHECK-DAG: remark: nest: {{.*}}; 3 loops in strips
static uint64_t nest(uint64_t seed) {
  static uint32_t cells[3 * SIDE * PITCH];
  const long rows = (long)(seed % SIDE);
  const long columns = (long)((seed >> 8) % PITCH);
  uint32_t *to = cells + (seed >> 16) % (SIDE * PITCH);
  const uint32_t *from = cells + (seed >> 28) % (SIDE * PITCH);
  for (long row = 0; row < rows; row++)
    for (long k = 0; k < rows; k++)
      for (long column = 0; column < columns; column++)
        to[row * PITCH + column] += 3 * from[k * PITCH + column] + (uint32_t)seed;
  return to[rows * PITCH / 2] + from[columns];
}

// Short strips test eight lines at once. These end anywhere in the last of them, or just beyond.
// CHECK-DAG: remark: brief: {{.*}}; 1 loops in strips
static uint64_t brief(uint64_t seed) {
  static uint64_t cells[4096];
  uint64_t *to = cells + (seed >> 12) % 4000;
  const uint64_t *from = cells + (seed >> 28) % 4000;
  for (long i = 0, count = 50 + (long)(seed % 16); i < count; i++)
    to[i] = seed = seed * 3 + from[i];
  return seed;
}

// Rows of one access: backwards, all in one place, close enough to be joined, and far apart.
// CHECK-DAG: remark: strided: {{.*}}; 1 loops in strips
static uint64_t strided(uint64_t seed) {
  static uint64_t cells[2 * 200 * 48];
  const long step = (long)((seed >> 8) % 96) - 48;
  uint64_t *start = cells + 200L * 48;
#pragma clang loop unroll(disable)
  for (long i = 0, count = (long)(seed % 200); i < count; i++) {
    seed = seed * 3 + start[i * step];
    start[i * step] = seed;
  }
  return seed;
}

// A nest whose outer loop has a variable step.
// CHECK-DAG: remark: butterflies: {{.*}}; 2 loops in strips
static uint64_t butterflies(uint64_t seed) {
  static uint64_t cells[1024];
  const long half = 1L << seed % 9;
  for (long low = 0; low < 1024; low += 2 * half)
#pragma clang loop unroll(disable)
    for (long k = 0; k < half; k++)
      cells[low + k] = seed = seed * 5 + cells[low + half + k];
  return cells[(seed >> 40) % 1024] += seed;
}

// An inner loop that is not counted polls, and the loop can also be left through a jump.
// CHECK-DAG: remark: search: {{.*}}; 1 loops in strips
__attribute__((noinline)) static uint64_t search(uint64_t seed, jmp_buf escape, volatile uint64_t *seen) {
  static uint8_t starts[300];
  static uint8_t steps[256];
  for (long i = 0, count = (long)(seed % 300); i < count; i++) {
    uint8_t at = starts[i] += (uint8_t)seed;
    while (at > 40)
      at = (uint8_t)(at - 1 - steps[at]++ % 32);
    seed = seed * 3 + at;
    if (seed % 512 == 0) {
      *seen = seed + (uint64_t)i;
      longjmp(escape, 1);
    }
  }
  return seed;
}

static uint64_t escaping(uint64_t seed) {
  jmp_buf escape;
  volatile uint64_t seen = 0;
  if (setjmp(escape) != 0)
    return seen;
  return search(seed, escape, &seen);
}

int main(int argc, char **argv) {
  RACE(forward);
  RACE(backward);
  RACE(indirect);
  RACE(nest);
  RACE(brief);
  RACE(strided);
  RACE(butterflies);
  RACE(escaping);
}
