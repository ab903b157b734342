#include "runtime/os/patience.h"

#include "runtime/os/system.h"

enum { SPINS = 64, YIELDS = 16, SHORTEST_SLEEP = 50 * MICROSECOND, DOUBLINGS = 7 };

static uint32_t spins = SPINS;

void patience_init(void) {
  uint64_t cores[16] = {0};
  int count = 0;
  OS_CALL(sched_getaffinity, 0, sizeof cores, cores);
  for (size_t i = 0; i < sizeof cores / sizeof cores[0]; i++)
    count += __builtin_popcountll(cores[i]);
  spins = count == 1 ? 0 : SPINS;
}

bool patience_is_spinning(const struct patience *patience) { return patience->rounds < spins; }

uint64_t patience_next(struct patience *patience) {
  if (patience_is_spinning(patience)) {
    __builtin_ia32_pause();
  } else if (patience->rounds < spins + YIELDS) {
    OS_CALL(sched_yield);
  } else {
    uint32_t sleeps = patience->rounds - spins - YIELDS;
    patience->rounds += sleeps < DOUBLINGS;
    return (uint64_t)SHORTEST_SLEEP << sleeps;
  }
  patience->rounds++;
  return 0;
}

void patience_wait(struct patience *patience) {
  uint64_t time = patience_next(patience);
  if (time)
    os_sleep(time);
}
