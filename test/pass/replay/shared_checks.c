// Races through accesses that share a check replay.
// RUN: for flags in -O0 -O2 '-O2 -march=native -fPIC'; do %same-and-replays c $flags %s || exit; done
// RUN: %pclang -O2 -S -emit-llvm %s -o - | %sketch | FileCheck %s
// CHECK-LABEL: define {{.*}} @updates
// CHECK-COUNT-6: CHECK update
#include "../Inputs/race.h"

static uint64_t updates(uint64_t seed) {
  static struct {
    _Alignas(64) uint8_t byte;
    _Alignas(64) uint16_t half;
    _Alignas(64) float single;
    _Alignas(64) double wide;
    _Alignas(64) char *pointer;
    _Alignas(64) uint64_t __attribute__((vector_size(16))) pair;
  } cells[2];
  uint64_t seen = cells[seed % 2].byte += (uint8_t)seed;
  seen += cells[seen % 2].half ^= (uint16_t)seed;
  seen += (uint64_t)(cells[seen % 2].single += (float)(seed % 5));
  seen += (uint64_t)(cells[seen % 2].wide += (double)(seed % 7));
  seen += (cells[seen % 2].pair += seed)[1];
  return seen + (uintptr_t)(cells[seen % 2].pointer += seed % 9);
}

// Readers start in one line, and only the next one is written.
static uint64_t fields(uint64_t seed) {
  static _Alignas(64) uint64_t cells[2][16];
  const uint64_t *one = cells[seed % 2];
  const uint64_t *other = cells[(seed >> 1) % 2];
  cells[(seed >> 2) % 2][10] = seed;
  cells[(seed >> 3) % 2][seed % 2 * 5] = 0;
  const uint64_t first = one[5] * 3 + other[5];
  return first + one[10] * 5 + other[10];
}

int main(int argc, char **argv) {
  RACE(updates);
  RACE(fields);
}
