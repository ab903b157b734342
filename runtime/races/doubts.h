// The lines on which the first replay has found conflicts that may be false; see widening.h. The second one
// must run until the epochs of those conflicts are over. All but the last leave the vector registers alone.
#ifndef PARTRACE_RACES_DOUBTS_H
#define PARTRACE_RACES_DOUBTS_H

#include "runtime/races/checker.h"
#include "runtime/races/report.h"

#define DOUBTS_UNTIL_THE_END UINT32_MAX

static inline size_t doubts_bit(uintptr_t address) { return address / PARTRACE_LINE_SIZE % RACE_DOUBT_BITS; }

static inline bool doubts_include(uintptr_t address) {
  size_t bit = doubts_bit(address);
  return atomic_load_explicit(&report->doubts[bit / 8], memory_order_relaxed) >> bit % 8 & 1;
}

static inline void doubts_add(uintptr_t address, uint32_t slot, uint32_t epoch) {
  size_t bit = doubts_bit(address);
  if (!doubts_include(address))
    report->doubts[bit / 8] |= 1U << bit % 8;
  _Atomic uint32_t *last = &report->doubted_epochs[checker_lane_of_slot[slot]];
  uint32_t known = *last;
  while (known < epoch && !atomic_compare_exchange_weak(last, &known, epoch)) {
  }
  if (!known)
    report->doubted_lanes++;
}

// Before the thread's next epoch.
static inline void doubts_end_epoch(const struct checker *self) {
  if (report->wants_doubts && self->epoch && self->epoch == report->doubted_epochs[self->lane] &&
      --report->doubted_lanes == 0)
    report_done();
}

#endif
