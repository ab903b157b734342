#include "runtime/os/patience.h"

#include "runtime/os/system.h"

// A thread that has a core answers within a strip of a loop, and the longer spin outlasts that.
enum { SPINS = 64, LONGER_SPINS = 1024, YIELDS = 16, SHORTEST_SLEEP = 50 * MICROSECOND, DOUBLINGS = 7 };

static uint32_t core_count = 2;
static uint32_t spins = SPINS;
static _Atomic uint32_t pauses = SPINS;

void patience_init(void) {
  uint64_t cores[16] = {0};
  int count = 0;
  OS_CALL(sched_getaffinity, 0, sizeof cores, cores);
  for (size_t i = 0; i < sizeof cores / sizeof cores[0]; i++)
    count += __builtin_popcountll(cores[i]);
  core_count = (uint32_t)count;
  pauses = spins = count == 1 ? 0 : SPINS;
}

// Some threads of most programs only wait for the others.
void patience_note_threads(uint32_t count) {
  pauses = spins && count <= 2 * core_count ? LONGER_SPINS : spins;
}

bool patience_is_spinning(const struct patience *patience) { return patience->rounds < spins; }

uint64_t patience_next(struct patience *patience) {
  uint32_t first_yield = atomic_load_explicit(&pauses, memory_order_relaxed);
  if (patience->rounds < first_yield) {
    __builtin_ia32_pause();
  } else if (patience->rounds < first_yield + YIELDS) {
    OS_CALL(sched_yield);
  } else {
    uint32_t sleeps = patience->rounds - first_yield - YIELDS;
    patience->rounds += sleeps < DOUBLINGS;
    return (uint64_t)SHORTEST_SLEEP << (sleeps < DOUBLINGS ? sleeps : DOUBLINGS);
  }
  patience->rounds++;
  return 0;
}

void patience_wait(struct patience *patience) {
  uint64_t time = patience_next(patience);
  if (time)
    os_sleep(time);
}
