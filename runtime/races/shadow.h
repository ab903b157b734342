// The number of a state for each granule of the program's memory, in chunks that are mapped on first use.
#ifndef PARTRACE_RACES_SHADOW_H
#define PARTRACE_RACES_SHADOW_H

#include "runtime/order/thread.h"

enum {
  GRANULE_SIZE = 8,
  CHUNK_SHIFT = 20,
  CHUNK_SPAN = 1 << CHUNK_SHIFT,
  CHUNK_GRANULES = CHUNK_SPAN / GRANULE_SIZE,
  CHUNK_COUNT = 1 << (47 - CHUNK_SHIFT),
};

struct chunk {
  _Atomic uint32_t cells[CHUNK_GRANULES];
  _Atomic uint64_t objects[CHUNK_GRANULES / 64]; // a bit for each granule that has one of objects.h
  struct chunk *next;
};

extern RUNTIME_DATA struct chunk *_Atomic *shadow_chunks;

void shadow_init(void);

// Null if nothing there has a past.
static inline struct chunk *shadow_find(uintptr_t address) {
  return atomic_load_explicit(&shadow_chunks[(address >> CHUNK_SHIFT) % CHUNK_COUNT], memory_order_acquire);
}

static inline size_t shadow_granule(uintptr_t address) { return address % CHUNK_SPAN / GRANULE_SIZE; }

// Where the part of a range ends that lies in the chunk of its start.
static inline uintptr_t shadow_piece_end(uintptr_t address, uintptr_t end) {
  uintptr_t next_chunk = (address | (CHUNK_SPAN - 1)) + 1;
  return next_chunk && next_chunk < end ? next_chunk : end;
}

// These two leave the vector registers alone.
struct chunk *shadow_ensure(uintptr_t address);
size_t shadow_size(void);

// Gives the granules that the range touches this state, and drops their objects.
void shadow_reset(uintptr_t address, size_t size, uint32_t state);
// Calls `visit` for every state in use but 0, maybe several times.
void shadow_visit_states(void (*visit)(uint32_t state));

#endif
