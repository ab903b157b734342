// Under -fparallel-trace=sync, what locks and atomics order replays.
// RUN: for level in -O0 -O2; do \
// RUN:   pclang -fparallel-trace=sync $level %s -o ordered && %replays --records 1 ./ordered || exit; \
// RUN: done
// RUN: echo 'fun:locked' > list && %pclang -fparallel-trace-ignorelist=list -O2 -DRACY %s -o listed
// RUN: %replays --records 1 ./listed
#include "../Inputs/race.h"

#include <stdatomic.h>

static uint64_t locked(uint64_t seed) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static uint64_t cell;
  pthread_mutex_lock(&lock);
  const uint64_t seen = cell = cell * 3 + seed;
  pthread_mutex_unlock(&lock);
  return seen;
}

static uint64_t spin_locked(uint64_t seed) {
  static atomic_flag lock;
  static uint64_t cells[64];
  while (atomic_flag_test_and_set(&lock))
    sched_yield();
  for (int i = 0; i < 64; i++)
    seed = cells[i] += seed * 3;
  atomic_flag_clear(&lock);
  return seed;
}

static uint64_t racy(uint64_t seed) {
  static uint64_t cell;
  return cell = cell * 3 + seed;
}

int main(int argc, char **argv) {
  RACE(locked);
  RACE(spin_locked);
#ifdef RACY
  RACE(racy);
#endif
}
