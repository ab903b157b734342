#include "runtime/races/shadow.h"

#include "runtime/os/lock.h"
#include "runtime/os/system.h"
#include "runtime/os/vectors.h"
#include "runtime/races/objects.h"
#include "runtime/races/store.h"

#include <sys/mman.h>

enum { PAGE_CELLS = OS_PAGE_SIZE / sizeof(uint32_t), PAGES_WORTH_RETURNING = 16 };

struct chunk *_Atomic *shadow_chunks;

static struct lock lock;
static struct chunk *_Atomic newest;
static _Atomic size_t chunk_count;

void shadow_init(void) { shadow_chunks = store_map(CHUNK_COUNT * sizeof *shadow_chunks); }
size_t shadow_size(void) { return chunk_count * sizeof(struct chunk); }

static void add_chunk(void *address) {
  lock_acquire(&lock);
  if (!shadow_find((uintptr_t)address)) {
    struct chunk *chunk = store_map(sizeof *chunk);
    OS_CALL(madvise, chunk, sizeof *chunk, MADV_NOHUGEPAGE);
    chunk->next = newest;
    newest = chunk;
    chunk_count++;
    shadow_chunks[((uintptr_t)address >> CHUNK_SHIFT) % CHUNK_COUNT] = chunk;
  }
  lock_release(&lock);
}

struct chunk *shadow_ensure(uintptr_t address) {
  if (!shadow_find(address))
    vectors_keep_during(add_chunk, (void *)address);
  return shadow_find(address);
}

// Pages that were never written stay unmapped.
static void fill(struct chunk *chunk, size_t first, size_t end, uint32_t state) {
  for (_Atomic uint32_t *cell = chunk->cells + first; cell != chunk->cells + end; cell++)
    if (atomic_load_explicit(cell, memory_order_relaxed) != state)
      atomic_store_explicit(cell, state, memory_order_relaxed);
}

static void reset_cells(struct chunk *chunk, size_t first, size_t end, uint32_t state) {
  size_t first_page = (first + PAGE_CELLS - 1) / PAGE_CELLS;
  size_t end_page = end / PAGE_CELLS;
  if (!state && end_page >= first_page + PAGES_WORTH_RETURNING) {
    fill(chunk, first, first_page * PAGE_CELLS, state);
    OS_CALL(madvise, chunk->cells + first_page * PAGE_CELLS, (end_page - first_page) * OS_PAGE_SIZE,
            MADV_DONTNEED);
    first = end_page * PAGE_CELLS;
  }
  fill(chunk, first, end, state);
}

static void drop_objects(struct chunk *chunk, uintptr_t base, size_t first, size_t end) {
  for (size_t word = first / 64; word * 64 < end; word++)
    for (uint64_t bits = atomic_load_explicit(&chunk->objects[word], memory_order_relaxed); bits;
         bits &= bits - 1) {
      size_t granule = word * 64 + (size_t)__builtin_ctzll(bits);
      if (granule < first || granule >= end)
        continue;
      chunk->objects[word] &= ~(1ULL << granule % 64);
      objects_drop_granule(base + granule * GRANULE_SIZE);
    }
}

void shadow_reset(uintptr_t address, size_t size, uint32_t state) {
  for (uintptr_t end = address + size, stop = 0; address < end; address = stop) {
    stop = shadow_piece_end(address, end);
    struct chunk *chunk = state ? shadow_ensure(address) : shadow_find(address);
    if (!chunk)
      continue;
    size_t first = shadow_granule(address);
    size_t last = shadow_granule(stop - 1);
    reset_cells(chunk, first, last + 1, state);
    drop_objects(chunk, address / CHUNK_SPAN * CHUNK_SPAN, first, last + 1);
  }
}

void shadow_visit_states(void (*visit)(uint32_t state)) {
  uint32_t last = 0;
  for (struct chunk *chunk = newest; chunk; chunk = chunk->next)
    for (_Atomic uint32_t *cell = chunk->cells; cell != chunk->cells + CHUNK_GRANULES; cell++) {
      uint32_t state = atomic_load_explicit(cell, memory_order_relaxed);
      if (state != last && (last = state))
        visit(state);
    }
}
