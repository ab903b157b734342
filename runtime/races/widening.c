#include "runtime/races/widening.h"

#include "runtime/races/memos.h"

enum { LINE_GRANULES = PARTRACE_LINE_SIZE / GRANULE_SIZE, PREFETCHED_CELLS = 64 };

const struct partrace_site widening_site;

static bool has_begun;

INLINED void widen_line(struct checker *self, uintptr_t line, uint64_t access) {
  _Atomic uint32_t *cells = cell_of(line);
  __builtin_prefetch(cells + PREFETCHED_CELLS, 1);
  uint32_t last = UINT32_MAX;
  uint32_t next = 0;
  for (size_t index = 0; index < LINE_GRANULES; index++) {
    uint32_t state = atomic_load_explicit(&cells[index], memory_order_acquire);
    if (__builtin_expect(state != last, !index))
      next = next_state(self, last = state, access, line + index * GRANULE_SIZE);
    if (next != state)
      atomic_store_explicit(&cells[index], next, memory_order_release);
  }
}

static bool widen(struct checker *self, uintptr_t first, uintptr_t end, uint8_t flags) {
  uint64_t access = word_of(&widening_site, flags) | (uint64_t)ALL_BYTES << BYTES_SHIFT;
  if (!has_begun)
    has_begun = true;
  bool is_complete = true;
  become_busy(self);
  for (uintptr_t line = first; line < end; line += PARTRACE_LINE_SIZE) {
    if (covered_has(&self->covered, line, flags & RACE_WRITES))
      continue;
    if (doubts_include(line)) {
      is_complete = false;
      continue;
    }
    widen_line(self, line, access);
    covered_add(&self->covered, line, flags & RACE_WRITES);
  }
  set_busy(self, false);
  return is_complete;
}

// The first replay has settled the other lines, so they pass for good.
static bool skips(struct checker *self, uintptr_t first, uintptr_t end) {
  bool is_settled = true;
  for (uintptr_t line = first; line < end; line += PARTRACE_LINE_SIZE)
    if (doubts_include(line))
      is_settled = false;
    else
      covered_open(&self->covered, line, true);
  // An access that may straddle two lines asks for the next one too.
  if (!doubts_include(end))
    covered_open(&self->covered, end, true);
  return is_settled;
}

bool widening_absorbs(struct checker *self, uintptr_t address, size_t size, uint8_t flags) {
  uintptr_t first = address / PARTRACE_LINE_SIZE * PARTRACE_LINE_SIZE;
  uintptr_t end = (address + size + PARTRACE_LINE_SIZE - 1) / PARTRACE_LINE_SIZE * PARTRACE_LINE_SIZE;
  if (report->wants_doubts)
    return skips(self, first, end);
  // The map knows only reads and writes.
  if ((flags & ~RACE_WRITES) != self->flags)
    return false;
  if (self->checked_lines < EXACT_LINES) {
    self->checked_lines += (end - first) / PARTRACE_LINE_SIZE;
    return false;
  }
  return widen(self, first, end, flags);
}

static void doubt_if_passed(const struct checker *self, uintptr_t address) {
  const struct chunk *chunk = shadow_find(address);
  if (!chunk)
    return;
  const struct state *state = states_at(chunk->cells[shadow_granule(address)]);
  for (const struct record *record = state->records; record != state->records + state->count; record++) {
    const struct checker *other = checkers[checker_lane_of_slot[record->slot]];
    if (widening_made(record) && other != self &&
        record->epoch == __atomic_load_n(&other->epoch, __ATOMIC_RELAXED))
      doubts_add(address, record->slot, DOUBTS_UNTIL_THE_END);
  }
}

void widening_note_reuse(struct checker *self, uintptr_t address, size_t size) {
  if (!has_begun || !size)
    return;
  become_busy(self);
  doubt_if_passed(self, address);
  doubt_if_passed(self, address + size - 1);
  set_busy(self, false);
}
