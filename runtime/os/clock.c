#include "runtime/os/clock.h"

#include "runtime/os/system.h"

enum {
  // A reading that takes longer was interrupted, and makes no anchor.
  QUICK_READING = 1 << 11,
  // The rate comes from at least this many horizons, which keeps its error below that of an anchor.
  BASELINE = 4 * CLOCK_HORIZON,
  LONGEST_BASELINE = SECOND,
};

_Thread_local struct clock thread_clock;

static void anchor(struct clock *clock, uint64_t cycles, uint64_t time) {
  uint64_t baseline = cycles - clock->first_cycles;
  bool is_stale = time - clock->first_time > LONGEST_BASELINE || cycles < clock->first_cycles;
  if (is_stale) {
    clock->first_cycles = cycles;
    clock->first_time = time;
  } else if (baseline >= BASELINE) {
    clock->rate = ((time - clock->first_time) << CLOCK_RATE_SHIFT) / baseline;
    clock->horizon = CLOCK_HORIZON;
  }
  clock->anchor_cycles = cycles;
  clock->anchor_time = time;
}

uint64_t clock_read_and_anchor(void) {
  struct clock *clock = &thread_clock;
  uint64_t before = __builtin_ia32_rdtsc();
  uint64_t time = os_now();
  uint64_t taken = __builtin_ia32_rdtsc() - before;
  if (taken < QUICK_READING)
    anchor(clock, before + taken / 2, time);
  clock->latest = time > clock->latest ? time : clock->latest;
  return clock->latest;
}
