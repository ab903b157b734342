// Races through copies, by-value arguments, straddling accesses, libatomic and assembly replay.
// RUN: for level in -O0 -O1 -O2 -O3 -Os; do %same-and-replays c $level -Wno-atomic-alignment %s -latomic || exit; done
#include "../Inputs/race.h"

#include <string.h>

struct small {
  uint64_t words[3];
};
struct large {
  uint64_t words[40];
};

static uint64_t small_copy(uint64_t seed) {
  static struct small cells[4];
  const struct small mine = {{seed, seed + 1, seed + 2}};
  cells[seed % 4] = cells[(seed >> 2) % 4];
  cells[(seed >> 4) % 4] = mine;
  const struct small seen = cells[(seed >> 6) % 4];
  return seen.words[0] + seen.words[2];
}

static uint64_t large_copy(uint64_t seed) {
  static struct large cells[2];
  memset(&cells[seed % 2], (int)(seed >> 8), 100 + seed % 200);
  memmove(&cells[0].words[1], &cells[0], 100 + seed % 100);
  const struct large seen = cells[(seed >> 1) % 2];
  return seen.words[seed % 40];
}

__attribute__((noinline)) uint64_t sum(struct small value) { return value.words[0] + value.words[2]; }

static uint64_t by_value(uint64_t seed) {
  static struct small cells[2];
  cells[seed % 2].words[2] = seed;
  return sum(cells[(seed >> 1) % 2]);
}

// Writers touch only the second line; readers start in the first.
static uint64_t straddling(uint64_t seed) {
  static _Alignas(64) unsigned char bytes[128];
  uint64_t seen = 0;
  bytes[64 + seed % 4] = (unsigned char)(seed >> 8);
  memcpy(&seen, &bytes[60 + (seed >> 2) % 4], sizeof seen);
  return seen;
}

static uint64_t library_atomics(uint64_t seed) {
  static struct small cell;
  static unsigned __int128 wide;
  struct small mine = {{seed, 0, seed}};
  struct small seen;
  __atomic_exchange(&cell, &mine, &seen, __ATOMIC_SEQ_CST);
  return seen.words[2] + (uint64_t)__atomic_exchange_n(&wide, seed, __ATOMIC_SEQ_CST);
}

static uint64_t assembly(uint64_t seed) {
  static _Alignas(64) uint64_t cells[24];
  uint64_t seen = seed;
  __asm__ volatile("lock xaddq %0, %1" : "+r"(seen), "+m"(cells[0]));
  __asm__ volatile("xchgq %0, (%1)" : "+r"(seen) : "r"(&cells[8]) : "memory");
  __asm__ volatile("addq %2, %0; xchgq %0, %1" : "+&r"(seen), "+m"(cells[16]) : "m"(cells[1]));
  return seen;
}

int main(int argc, char **argv) {
  RACE(small_copy);
  RACE(large_copy);
  RACE(by_value);
  RACE(straddling);
  RACE(library_atomics);
  RACE(assembly);
}
