// The checks of a thread that runs alone for long are erased. They are back before a second thread races with
// it.
// RUN: %pclang -O2 %s -o program && %replays --records 1 ./program | FileCheck %s
// RUN: ./program 2>&1 | FileCheck %s --check-prefixes=CHECK,CODE
// CODE: changed while alone: 1
// CODE: changed with threads: 0
// CHECK: step
#include "../Inputs/race.h"

__attribute__((noinline, section("hot_code"))) static uint64_t step(uint64_t seed) {
  static uint64_t cells[16];
  cells[seed % 16] += seed;
  return cells[(seed >> 4) % 16];
}

// A replay need not erase what its recording did, so the answer must not reach the trace.
__attribute__((disable_sanitizer_instrumentation, noinline)) static void compare_code(char *message,
                                                                                      size_t size) {
  extern const volatile char __start_hot_code[], __stop_hot_code[]; // NOLINT(*-reserved-identifier,cert-dcl*)
  static uint64_t first_hash;
  uint64_t hash = 1;
  for (const volatile char *code = __start_hot_code; code != __stop_hot_code; code++)
    hash = hash * 31 + (uint64_t)*code;
  first_hash = first_hash ? first_hash : hash;
  message[size - 2] = (char)('0' + (hash != first_hash));
  long number = 1; // write
  __asm__ volatile("syscall" : "+a"(number) : "D"(2), "S"(message), "d"(size) : "rcx", "r11", "memory");
}

#define COMPARE_CODE(when)                                                                                   \
  do {                                                                                                       \
    char message[] = "changed " when ": ?\n";                                                                \
    compare_code(message, sizeof message - 1);                                                               \
  } while (0)

// A loop without calls has a copy without checks, which it must not take once there are threads.
static uint64_t walk(uint64_t seed) {
  static uint64_t cells[16];
  while (seed % 4)
    seed = (cells[seed % 16] += seed * 3 + 1) >> 3 ^ seed >> 1;
  return seed;
}

int main(int argc, char **argv) {
  COMPARE_CODE("at first");
  uint64_t seed = 1;
  for (int i = 0; i < 3000000; i++)
    seed = seed * 5 + step(seed >> 8) + 1;
  printf("%d\n", (int)walk(seed | 1));
  COMPARE_CODE("while alone");
  RACE(step);
  RACE(walk);
  COMPARE_CODE("with threads");
}
