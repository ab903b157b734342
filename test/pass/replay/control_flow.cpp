// The tick count stays right through exceptions, longjmp, callbacks, odd cycles and tail calls.
// RUN: for level in -O0 -O2; do %same-and-replays c++ $level %s || exit; done
#include "../Inputs/race.h"

#include <array>
#include <csetjmp>
#include <cstdlib>

namespace {

volatile uint64_t cell;

uint64_t touch(uint64_t seed) { return cell = cell * 3 + seed; }

struct Guard {
  ~Guard() { touch(1); }
};

struct Thrown {
  uint64_t value;
};

[[gnu::noinline]] void throwFrom(unsigned depth) {
  const Guard guard;
  if (depth == 0)
    throw Thrown{touch(2)};
  throwFrom(depth - 1);
}

uint64_t exceptions(uint64_t seed) {
  try {
    throwFrom(touch(seed) % 3);
  } catch (const Thrown &thrown) {
    return touch(thrown.value);
  }
  return 0;
}

// NOLINTBEGIN(cert-err52-cpp): longjmp is what is tested
[[gnu::noinline]] void jumpFrom(std::jmp_buf target, unsigned depth) {
  if (depth == 0)
    std::longjmp(target, 1);
  jumpFrom(target, depth - 1);
  touch(depth);
}

uint64_t longJumps(uint64_t seed) {
  std::jmp_buf target;
  if (setjmp(target) == 0)
    jumpFrom(target, touch(seed) % 4);
  return touch(seed);
}
// NOLINTEND(cert-err52-cpp)

uint64_t callbacks(uint64_t seed) {
  std::array<uint64_t, 4> keys{touch(seed), seed, touch(1), 7};
  std::qsort(keys.data(), keys.size(), sizeof keys[0], [](const void *first, const void *second) {
    touch(0);
    return *static_cast<const uint64_t *>(first) < *static_cast<const uint64_t *>(second) ? -1 : 1;
  });
  return keys[1];
}

uint64_t irreducible(uint64_t seed) {
  unsigned steps = 0;
  if (seed % 2)
    goto odd;
even:
  seed += cell;
odd:
  cell = seed + steps;
  if (++steps < 4 + seed % 4)
    goto even;
  return seed;
}

uint64_t pong(uint64_t seed, unsigned left);

[[gnu::noinline]] uint64_t ping(uint64_t seed, unsigned left) {
  [[clang::musttail]] return pong(seed + cell, left);
}

[[gnu::noinline]] uint64_t pong(uint64_t seed, unsigned left) {
  if (left == 0)
    return seed;
  [[clang::musttail]] return ping(touch(seed), left - 1);
}

uint64_t tailCalls(uint64_t seed) { return ping(seed, seed % 8); }

} // namespace

int main(int argc, char **argv) {
  RACE(exceptions);
  RACE(longJumps);
  RACE(callbacks);
  RACE(irreducible);
  RACE(tailCalls);
}
