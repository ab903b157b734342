// What changing a cell takes: being busy, and the thread's memory of what an access does to a state.
// All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_MEMOS_H
#define PARTRACE_RACES_MEMOS_H

#include "runtime/os/vectors.h"
#include "runtime/races/history.h"
#include "runtime/races/shadow.h"

#define INLINED __attribute__((always_inline)) static inline

enum { ALL_BYTES = 0xff, BYTES_SHIFT = 48, FLAGS_SHIFT = 56 };

INLINED void set_busy(struct checker *self, bool is_busy) {
  atomic_store_explicit(&self->is_busy, is_busy, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst); // the collector fences all threads
}

INLINED bool try_to_become_busy(struct checker *self) {
  set_busy(self, true);
  return !atomic_load_explicit(&states_need_collection, memory_order_acquire);
}

INLINED void become_busy(struct checker *self) {
  while (!try_to_become_busy(self)) {
    set_busy(self, false);
    vectors_keep_during(states_collect, NULL);
  }
}

INLINED uint64_t word_of(const struct partrace_site *site, uint8_t flags) {
  return (uintptr_t)site | (uint64_t)flags << FLAGS_SHIFT;
}

INLINED struct memo *memo_for(struct checker *self, uint64_t access, uint32_t state) {
  return &self->memos[(access + ((uint64_t)state << 20)) * HASH_FACTOR >> (64 - MEMO_BITS)];
}

INLINED uint64_t in_epoch(const struct checker *self, uint32_t state) {
  return (uint64_t)self->epoch << 32 | state;
}

INLINED bool recalls(const struct checker *self, const struct memo *memo, uint32_t state, uint64_t access) {
  return __builtin_expect(memo->access == access && memo->state_and_epoch == in_epoch(self, state), true);
}

// A step that casts doubt on its line is not remembered, since it must do so on each line.
INLINED uint32_t next_state(struct checker *self, uint32_t state, uint64_t access, uintptr_t address) {
  struct memo *memo = memo_for(self, access, state);
  self->has_doubted = false;
  if (recalls(self, memo, state, access))
    return memo->result;
  uint32_t next =
      history_add(self, state, (union access_word){access}, address / GRANULE_SIZE * GRANULE_SIZE);
  if (!self->has_doubted)
    *memo = (struct memo){access, in_epoch(self, state), next};
  return next;
}

INLINED _Atomic uint32_t *cell_of(uintptr_t address) {
  struct chunk *chunk = shadow_find(address);
  return &(chunk ? chunk : shadow_ensure(address))->cells[shadow_granule(address)];
}

#endif
