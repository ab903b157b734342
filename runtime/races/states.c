// States lie in blocks, each for one size. A collection stops the threads between two accesses and marks what
// the shadow refers to; a thread that takes a block then skips the marked states.
#include "runtime/races/states.h"

#include "runtime/order/position.h"
#include "runtime/os/lock.h"
#include "runtime/os/patience.h"
#include "runtime/os/vectors.h"
#include "runtime/races/checker.h"
#include "runtime/races/report.h"
#include "runtime/races/shadow.h"
#include "runtime/races/store.h"

enum {
  BLOCK_SIZE = 4096,
  BLOCK_UNITS = BLOCK_SIZE / STATE_ALIGNMENT,
  MOST_BLOCKS = 4 << 20,
  // Between collections, threads take at least so many blocks, and one for so many bytes of shadow.
  LEAST_BUDGET = 1024,
  SHADOW_PER_BLOCK = 8 * BLOCK_SIZE,
  EMPTY_LIST = MOST_RECORDS + 1,
};

struct block {
  uint32_t next; // in its list; block 0 holds only state 0
  uint16_t count;
  uint16_t marked;
};

char *states_base;
_Atomic bool states_need_collection;

static struct lock lock;
static struct lock collection_lock;
static struct block *blocks;
static uint32_t block_count = 1;
static uint32_t lists[EMPTY_LIST + 1]; // of blocks with room, by their states' number of records
static uint32_t taken_blocks;
static uint32_t full_blocks;
static uint32_t collection = 1;

void states_init(void) {
  states_base = store_map((size_t)MOST_BLOCKS * BLOCK_SIZE);
  blocks = store_map(MOST_BLOCKS * sizeof *blocks);
}

static uint32_t units_of(uint32_t count) {
  return (sizeof(struct state) + count * sizeof(struct record)) / STATE_ALIGNMENT;
}

static void fail(void *unused) {
  (void)unused;
  report_failure("the history of the program's memory needs more than 16 GiB");
}

static uint32_t take_empty_block(uint32_t count) {
  uint32_t block = lists[EMPTY_LIST];
  if (block)
    lists[EMPTY_LIST] = blocks[block].next;
  else if ((block = block_count++) == MOST_BLOCKS)
    vectors_keep_during(fail, NULL);
  blocks[block].count = (uint16_t)count;
  // Marks are about to be looked for where records were.
  for (uint32_t at = 0; at + units_of(count) <= BLOCK_UNITS; at += units_of(count))
    states_at(block * BLOCK_UNITS + at)->mark = 0;
  return block;
}

static struct state_cursor take_block(uint32_t count) {
  lock_acquire(&lock);
  uint32_t block = lists[count];
  if (block)
    lists[count] = blocks[block].next;
  else
    block = take_empty_block(count);
  if (++taken_blocks > LEAST_BUDGET + full_blocks / 2 + shadow_size() / SHADOW_PER_BLOCK)
    states_need_collection = true;
  lock_release(&lock);
  return (struct state_cursor){block * BLOCK_UNITS, (block + 1) * BLOCK_UNITS};
}

uint32_t states_allocate(struct state_cursors *cursors, uint32_t count, uint16_t owner) {
  struct state_cursor *cursor = &cursors->by_count[count];
  for (;;) {
    if (cursor->next + units_of(count) > cursor->end)
      *cursor = take_block(count);
    uint32_t number = cursor->next;
    cursor->next += units_of(count);
    struct state *state = states_at(number);
    if (state->mark != collection) {
      state->count = (uint16_t)count;
      state->owner = owner;
      return number;
    }
  }
}

static void stop_threads(void) {
  position_fence_all_threads();
  for (uint32_t lane = 0; lane < LOG_MAX_LANES; lane++) {
    struct checker *checker = checkers[lane];
    if (!checker)
      continue;
    for (struct patience patience = {0}; checker->is_busy;)
      patience_wait(&patience);
    for (uint32_t count = 0; count <= MOST_RECORDS; count++)
      checker->cursors.by_count[count] = (struct state_cursor){0};
    // Pages that were never used stay unmapped.
    for (struct memo *memo = checker->memos; memo != checker->memos + (1 << MEMO_BITS); memo++)
      if (memo->state_and_epoch)
        memo->state_and_epoch = 0;
    for (struct recent_state *recent = checker->recent_states;
         recent != checker->recent_states + (1 << RECENT_BITS); recent++)
      if (recent->number)
        recent->number = 0;
  }
}

static void mark(uint32_t number) {
  struct state *state = states_at(number);
  blocks[number / BLOCK_UNITS].marked += state->mark != collection;
  state->mark = collection;
}

static void list_blocks_with_room(void) {
  for (uint32_t list = 0; list <= EMPTY_LIST; list++)
    lists[list] = 0;
  taken_blocks = full_blocks = 0;
  for (uint32_t index = block_count - 1; index > 0; index--) {
    struct block *block = &blocks[index];
    if (block->marked * units_of(block->count) > BLOCK_UNITS * 3 / 4) {
      full_blocks++;
    } else {
      uint32_t *list = &lists[block->marked ? block->count : EMPTY_LIST];
      block->next = *list;
      *list = index;
    }
    block->marked = 0;
  }
}

void states_collect(void *unused) {
  (void)unused;
  lock_acquire(&collection_lock);
  if (states_need_collection) {
    stop_threads();
    collection++;
    shadow_visit_states(mark);
    list_blocks_with_room();
    states_need_collection = false;
  }
  lock_release(&collection_lock);
}
