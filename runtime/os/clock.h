// The time of events: CLOCK_MONOTONIC, extrapolated for a fraction of a millisecond with the time-stamp
// counter, which is faster to read. Each thread keeps its own anchor, so a counter that differs between
// cores or changes its rate is wrong by no more than that fraction. A thread's readings never decrease.
#ifndef PARTRACE_OS_CLOCK_H
#define PARTRACE_OS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum { CLOCK_HORIZON = 1 << 20, CLOCK_RATE_SHIFT = 32 };

struct clock {
  uint64_t anchor_cycles;
  uint64_t anchor_time;
  uint64_t rate;    // nanoseconds for each cycle, shifted
  uint64_t horizon; // cycles for which the anchor holds; 0 until the rate is known
  uint64_t latest;
  // Where the measurement of the rate began.
  uint64_t first_cycles;
  uint64_t first_time;
};

extern __attribute__((visibility("hidden"), tls_model("local-exec"))) _Thread_local struct clock thread_clock;

// Uses general registers alone. False if the anchor is too old.
static inline bool clock_extrapolate(uint64_t *now) {
  struct clock *clock = &thread_clock;
  uint64_t cycles = __builtin_ia32_rdtsc() - clock->anchor_cycles;
  if (cycles >= clock->horizon)
    return false;
  uint64_t time = clock->anchor_time + (cycles * clock->rate >> CLOCK_RATE_SHIFT);
  *now = clock->latest = time > clock->latest ? time : clock->latest;
  return true;
}

uint64_t clock_read_and_anchor(void);

static inline uint64_t clock_now(void) {
  uint64_t now = 0;
  return clock_extrapolate(&now) ? now : clock_read_and_anchor();
}

#endif
