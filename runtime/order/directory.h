// Who has used which lines, and how many a miss takes. A thread's map shows the lines that are open to it.
// It can close them without forgetting that it used them: whoever takes a closed line needs no answer from
// it, only an edge. All of this uses general registers alone.
#ifndef PARTRACE_ORDER_DIRECTORY_H
#define PARTRACE_ORDER_DIRECTORY_H

#include "runtime/order/holding.h"
#include "runtime/order/lanes.h"
#include "runtime/os/lock.h"

enum { REGION_BLOCKS = 32, REGIONS = MAP_BLOCKS / REGION_BLOCKS };

// The lanes that must answer before a miss may go on.
struct owners {
  uint32_t lane_count; // `bits` is valid up to here
  bool is_empty;
  uint64_t bits[LOG_MAX_LANES / 64];
};

// Returns the first owner from lane `from` on, or null.
static inline struct thread *owners_find(const struct owners *owners, uint32_t from) {
  for (; from < owners->lane_count; from += 64 - from % 64)
    if (owners->bits[from / 64] >> from % 64)
      return lanes_at(from + (uint32_t)__builtin_ctzll(owners->bits[from / 64] >> from % 64));
  return NULL;
}

// One block's part of a miss. It gets the needed lines, and as many others as seem to disturb nobody.
struct block_request {
  uint32_t block;
  bool is_write;
  uint32_t streak; // of the sequential misses that led to the wish
  uint64_t needed;
  uint64_t wished;
};

// These are false without address space.
bool directory_init(void);
bool directory_add_lane(struct thread *lane);

// The blocks of a region share a lock.
static inline uint32_t directory_region_of(uint32_t block) { return block / REGION_BLOCKS % REGIONS; }
struct lock *directory_lock(uint32_t region);

// Starts to load what taking the block will need, so that those cache misses overlap.
void directory_prefetch(const struct thread *self, uint32_t block);
// Holding the locks of the block and its neighbours. Opens the lines, closes them to others, gathers edges
// for the thread's next step, and adds to `owners`. Returns the number of lines that came from others.
uint32_t directory_take(struct thread *self, const struct block_request *request, struct owners *owners);
// Still holding them, once the owners' answers are edges: for each owner and each block taken to read.
void directory_note_answer(const struct thread *self, const struct thread *owner, uint32_t block);

static inline uint64_t directory_open_lines(const struct thread *self, uint32_t block, bool is_write) {
  return is_write ? self->holdings[block].open.write : self->holdings[block].open.read;
}

// A parked thread closes the blocks that others are likely to want next: all that it has opened, or those
// opened since it last took a lock.
void directory_close_all(struct thread *self);
void directory_close_guarded(struct thread *self);
static inline void directory_note_lock(struct thread *self) { self->unguarded_count = self->closable_count; }

#endif
