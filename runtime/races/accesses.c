// Replay orders all accesses to a line but reads, so only a read can meet another thread in a cell.
#include "runtime/races/accesses.h"

#include "runtime/races/memos.h"
#include "runtime/races/widening.h"
#include "runtime/races/witness.h"

enum { LONGEST_INTERVAL = 256, SELDOM_COVERED = 32 };
enum change { ADDS, ADDS_IF_USED, ENDS_LOAN };

// Of an access that ends in its granule.
INLINED uint64_t bytes_of(uintptr_t address, size_t size) {
  return (uint64_t)(((1U << size) - 1) << address % GRANULE_SIZE) << BYTES_SHIFT;
}

void accesses_choose_shortcut(struct checker *self) {
  bool pays = self->covered.interval >= SELDOM_COVERED;
  repeats_in_use = pays && observe_is_on && !thread_self->awaited_site ? &self->repeats : NULL;
}

void accesses_note_load(struct checker *self, uintptr_t address, const struct partrace_site *site) {
  self->has_noted_load = true;
  if (!repeats_add(&self->repeats, address, site))
    return;
  self->covered.interval = LONGEST_INTERVAL;
  accesses_choose_shortcut(self);
}

// Looks less often while it finds nothing.
__attribute__((noinline)) static void try_to_cover(struct checker *self, uintptr_t address, uint64_t access) {
  struct covered *covered = &self->covered;
  union access_word whole = {access | (uint64_t)ALL_BYTES << BYTES_SHIFT};
  const _Atomic uint32_t *first = cell_of(address / PARTRACE_LINE_SIZE * PARTRACE_LINE_SIZE);
  const _Atomic uint32_t *cell = first + PARTRACE_LINE_SIZE / GRANULE_SIZE;
  bool is_covered = (whole.flags & ~RACE_WRITES) == self->flags &&
                    !covered_has(covered, address, whole.flags & RACE_WRITES);
  for (uint32_t last = UINT32_MAX; is_covered && cell-- != first;) {
    uint32_t state = atomic_load_explicit(cell, memory_order_acquire);
    is_covered = state == last || history_repeats(self, states_at(state), whole);
    last = state;
  }
  if (is_covered)
    covered_add(covered, address, whole.flags & RACE_WRITES);
  covered->interval =
      is_covered ? covered->interval / 4 : covered->interval + (covered->interval < LONGEST_INTERVAL);
  covered->countdown = covered->interval;
  accesses_choose_shortcut(self);
}

__attribute__((noinline)) static bool add_anew(struct checker *self, _Atomic uint32_t *cell, uint64_t access,
                                               uintptr_t address) {
  uint32_t state = atomic_load_explicit(cell, memory_order_acquire);
  for (uint32_t next = 0; (next = next_state(self, state, access, address)) != state;)
    if (atomic_compare_exchange_strong(cell, &state, next))
      return true;
  return false;
}

// The first cell has `state`. Returns the first that has another.
INLINED _Atomic uint32_t *replace_run(_Atomic uint32_t *cell, const _Atomic uint32_t *end, uint32_t state,
                                      uint32_t next) {
  do {
    if (next != state)
      atomic_store_explicit(cell, next, memory_order_release);
    cell++;
  } while (cell != end && atomic_load_explicit(cell, memory_order_relaxed) == state);
  return cell;
}

// An access that the thread has made to another granule before is to an array, and needs no atomic operation;
// see change_granules. These two return whether anything may have changed. The cells are of one chunk.
INLINED bool add_to_cells(struct checker *self, _Atomic uint32_t *cell, size_t count, uint64_t access,
                          uintptr_t address) {
  bool has_changed = false;
  for (_Atomic uint32_t *first = cell, *end = cell + count; cell != end;) {
    uint32_t state = atomic_load_explicit(cell, memory_order_acquire);
    const struct memo *memo = memo_for(self, access, state);
    if (!recalls(self, memo, state, access)) {
      has_changed |= add_anew(self, cell, access, address + (size_t)(cell - first) * GRANULE_SIZE);
      cell++;
      continue;
    }
    has_changed |= memo->result != state;
    cell = replace_run(cell, end, state, memo->result);
  }
  if (!has_changed && self->covered.countdown-- == 0)
    try_to_cover(self, address, access);
  return has_changed;
}

INLINED bool add_short(struct checker *self, uintptr_t address, size_t size, uint64_t word) {
  if ((address | size) % GRANULE_SIZE == 0 && address % CHUNK_SPAN + size <= CHUNK_SPAN)
    return add_to_cells(self, cell_of(address), size / GRANULE_SIZE,
                        word | (uint64_t)ALL_BYTES << BYTES_SHIFT, address);
  bool has_changed = false;
  for (size_t part = 0; size; address += part, size -= part) {
    part = GRANULE_SIZE - address % GRANULE_SIZE;
    part = size < part ? size : part;
    has_changed |= add_to_cells(self, cell_of(address), 1, word | bytes_of(address, part), address);
  }
  return has_changed;
}

// Granules of one chunk. Two threads that read an array in the same nanoseconds may each hide some of the
// other's reads, which is worth the time of an atomic operation for each.
INLINED void change_granules(struct checker *self, uintptr_t address, size_t count, uint64_t access,
                             enum change change) {
  if (change != ADDS && !shadow_find(address))
    return;
  _Atomic uint32_t *first = cell_of(address);
  for (_Atomic uint32_t *cell = first, *end = first + count; cell != end;) {
    uint32_t state = atomic_load_explicit(cell, memory_order_acquire);
    uint32_t next = change != ADDS && !state ? 0
                    : change == ENDS_LOAN
                        ? history_end_loan(self, state, (uint8_t)(access >> BYTES_SHIFT))
                        : next_state(self, state, access, address + (size_t)(cell - first) * GRANULE_SIZE);
    cell = replace_run(cell, state && self->has_doubted ? cell + 1 : end, state, next);
  }
}

INLINED void change_range(struct checker *self, uintptr_t address, size_t size, uint64_t word,
                          enum change change) {
  for (uintptr_t end = address + size, part = 0; address < end; address += part) {
    size_t room = GRANULE_SIZE - address % GRANULE_SIZE;
    part = shadow_piece_end(address, end) - address;
    if (room < GRANULE_SIZE || part < GRANULE_SIZE) {
      part = part < room ? part : room;
      change_granules(self, address, 1, word | bytes_of(address, part), change);
    } else {
      part -= part % GRANULE_SIZE;
      change_granules(self, address, part / GRANULE_SIZE, word | (uint64_t)ALL_BYTES << BYTES_SHIFT, change);
    }
  }
}

static bool divert(const struct checker *self, const struct run *run) {
  if (self->is_wanted && !self->is_muted)
    vectors_keep_during(witness_run, (void *)run);
  return self->is_diverted;
}

void accesses_check(struct checker *self, const struct run *run) {
  if (divert(self, run))
    return;
  checker_note_stack(self);
  // Accesses that lie far apart leave whole lines out.
  if (run->period <= PARTRACE_LINE_SIZE &&
      widening_absorbs(self, run->address, (run->count - 1) * run->period + run->size, run->flags))
    return;
  become_busy(self);
  uint64_t word = word_of(run->site, run->flags);
  if (run->size > PARTRACE_LINE_SIZE)
    change_range(self, run->address, run->size, word, ADDS);
  else
    for (size_t index = 0; index < run->count; index++)
      add_short(self, run->address + index * run->period, run->size, word);
  set_busy(self, false);
}

void accesses_check_used(struct checker *self, const struct run *run) {
  if (divert(self, run))
    return;
  become_busy(self);
  change_range(self, run->address, run->size, word_of(run->site, run->flags), ADDS_IF_USED);
  set_busy(self, false);
}

void accesses_end_loan(struct checker *self, uintptr_t address, size_t size) {
  become_busy(self);
  change_range(self, address, size, 0, ENDS_LOAN);
  set_busy(self, false);
}

void accesses_claim(struct checker *self, uintptr_t address, size_t size) {
  widening_note_reuse(self, address, size);
  become_busy(self);
  shadow_reset(address, size, states_allocate(&self->cursors, 0, (uint16_t)(self->lane + 1)));
  set_busy(self, false);
}

INLINED uint8_t flags_of(const struct checker *self, const struct partrace_site *site) {
  return self->flags | (site->kind == PARTRACE_SITE_WRITE ? RACE_WRITES : 0);
}

__attribute__((noinline)) bool accesses_check_site(struct checker *self, uintptr_t address,
                                                   const struct partrace_site *site) {
  const struct partrace_site *first = site->members ? site + 1 : site;
  const struct partrace_site *end = site + 1 + site->members;
  if (self->is_diverted) {
    // The replay for stacks needs to see no plain access until an epoch is wanted.
    if (!self->is_wanted && !self->is_muted) {
      covered_add(&self->covered, address, true);
      covered_add(&self->covered, address + PARTRACE_LINE_SIZE, true);
    }
    for (const struct partrace_site *member = first; self->is_wanted && member != end; member++)
      divert(self, &(struct run){member, address + (size_t)member->offset, member->size, 0, 1, 0});
    return true;
  }
  checker_note_stack(self);
  // A check that may straddle two lines fails until the next one is covered too.
  bool asks_for_more = site->kind == PARTRACE_SITE_READ && covered_has(&self->covered, address, false);
  size_t size = asks_for_more ? PARTRACE_LINE_SIZE + 1 : site->size;
  if (widening_absorbs(self, address, size, flags_of(self, site)))
    return true;
  become_busy(self);
  bool has_changed = false;
  for (const struct partrace_site *member = first; member != end; member++)
    has_changed |= add_short(self, address + (size_t)member->offset, member->size,
                             word_of(member, flags_of(self, member)));
  if (!has_changed && repeats_in_use)
    repeats_add(&self->repeats, address, site);
  set_busy(self, false);
  return true;
}

INLINED void note_repeat(struct checker *self, uintptr_t address, const struct partrace_site *site) {
  self->covered.countdown--;
  if (repeats_in_use)
    repeats_add(&self->repeats, address, site);
}

bool accesses_check_quickly(uintptr_t address, const struct partrace_site *site) {
  struct checker *self = checker_self;
  if (!self || !observe_is_on || site->is_inexact)
    return true;
  if (self->is_wanted)
    return false;
  if (site->kind > PARTRACE_SITE_WRITE) {
    bool is_load = site->kind == PARTRACE_SITE_ATOMIC_READ && site->order &&
                   !(site->order & (PARTRACE_ORDER_FENCE | PARTRACE_ORDER_UPDATES));
    if (is_load)
      atomics_load(self, site, address);
    return is_load;
  }
  checker_note_stack(self);
  struct chunk *chunk = shadow_find(address);
  if (!widening_spares(self, address) || site->members ||
      address % GRANULE_SIZE + site->size > GRANULE_SIZE || self->is_diverted || !chunk ||
      !try_to_become_busy(self))
    return accesses_check_site(self, address, site);
  _Atomic uint32_t *cell = &chunk->cells[shadow_granule(address)];
  uint32_t state = atomic_load_explicit(cell, memory_order_acquire);
  uint64_t access = word_of(site, flags_of(self, site)) | bytes_of(address, site->size);
  const struct memo *memo = memo_for(self, access, state);
  if (!recalls(self, memo, state, access))
    return accesses_check_site(self, address, site);
  if (memo->result != state)
    atomic_store_explicit(cell, memo->result, memory_order_release);
  else if (!self->covered.countdown)
    return accesses_check_site(self, address, site);
  else
    note_repeat(self, address, site);
  set_busy(self, false);
  return true;
}
