#include "runtime/heap/pool.h"

#include "runtime/heap/large.h"
#include "runtime/hooks/hook.h"
#include "runtime/os/system.h"

enum {
  BATCH_BYTES = 32 * 1024,
  MAX_BATCH = 256,
  GROWTH = 1024 * 1024,
  ORPHANS_A_TURN = 2 * MAX_BATCH,
};

// Everything here changes only in turns, and so in the same way in replay.
static struct recorded_lock pool_lock;
static struct block_list free_blocks[FIRST_LARGE_CLASS];
static uintptr_t chunk_next, chunk_end;

size_t pool_batch_size(uint32_t size_class) {
  size_t count = BATCH_BYTES / pool_class_size(size_class);
  return count > MAX_BATCH ? MAX_BATCH : count ? count : 1;
}

static struct block_header *start_block(uintptr_t address, uint32_t size_class, struct block_header *next) {
  struct block_header *block = (struct block_header *)address;
  *block = (struct block_header){{next}, size_class, BLOCK_UNTOUCHED};
  return block;
}

// A batch has cache lines of its own.
static struct block_list carve_batch(uint32_t size_class) {
  size_t size = pool_class_size(size_class);
  struct block_list list = {.count = pool_batch_size(size_class)};
  size_t bytes = pool_round_up(size * list.count, 64);
  if (chunk_end - chunk_next < bytes) {
    uintptr_t more = large_map_unused(GROWTH);
    if (!more)
      return (struct block_list){0};
    chunk_next = more == chunk_end ? chunk_next : more;
    chunk_end = more + GROWTH;
  }
  for (size_t i = list.count; i-- > 0;)
    list.first = start_block(chunk_next + i * size, size_class, list.first);
  chunk_next += bytes;
  return list;
}

static struct block_list take(uint32_t size_class) {
  if (size_class >= FIRST_LARGE_CLASS)
    return (struct block_list){large_take(size_class), 1};
  struct block_list *pool = &free_blocks[size_class];
  if (!pool->first)
    return carve_batch(size_class);
  struct block_list list = {pool->first, 1};
  struct block_header *last = list.first;
  for (size_t wanted = pool_batch_size(size_class); list.count < wanted && last->next; list.count++)
    last = last->next;
  pool->first = last->next;
  last->next = NULL;
  return list;
}

// One `call` event for a turn: it is logged after the effect, which in replay waits for it.
static bool begin_turn(struct hook *hook, enum call_id call, uint32_t size_class) {
  if (!hook_enter(hook, call, NULL, size_class))
    return false;
  if (hook_replaying())
    hook_await(hook);
  lock_acquire(&pool_lock.lock);
  hook_follow(hook, &pool_lock.turn);
  return true;
}

static void put(struct block_header *first, struct block_header *last) {
  if (last->size_class >= FIRST_LARGE_CLASS) {
    large_give(last);
    return;
  }
  last->next = free_blocks[last->size_class].first;
  free_blocks[last->size_class].first = first;
}

static _Atomic(struct block_header *) orphans;

void pool_abandon(struct block_header *block) {
  __atomic_store_n(&block->state, BLOCK_ORPHANED, __ATOMIC_RELEASE);
  if (hook_replaying())
    return;
  block->next = orphans;
  while (!atomic_compare_exchange_weak(&orphans, &block->next, block)) {
  }
}

// Only the holder of the turn takes any.
static struct block_header *take_orphan(void) {
  struct block_header *block = orphans;
  while (block && !atomic_compare_exchange_weak(&orphans, &block, block->next)) {
  }
  return block;
}

// Nothing orders an unrecorded thread, so replay waits until it has freed the block again. Counting rounds
// rather than time lets a debugger pause.
static void adopt(struct hook *hook, struct block_header *block) {
  enum { MAX_ROUNDS = 10 * 1000 };
  for (int round = 0; __atomic_load_n(&block->state, __ATOMIC_ACQUIRE) != BLOCK_ORPHANED; round++) {
    if (round == MAX_ROUNDS)
      hook_diverge(hook, "a block that an unrecorded thread has freed", "it is still in use",
                   "a thread that a library started does not do what it did");
    os_sleep(MILLISECOND);
  }
  block->state = BLOCK_FREE;
  put(block, block);
}

// A turn's result is twice the number of orphans that it adopts, plus 1 if it has failed.
static void end_turn(struct hook *hook, bool has_failed) {
  static struct block_header *adopted[ORPHANS_A_TURN];
  size_t count = hook_replaying() ? (size_t)hook_await(hook) / 2 % (ORPHANS_A_TURN + 1) : 0;
  while (!hook_replaying() && count < ORPHANS_A_TURN && (adopted[count] = take_orphan()))
    count++;
  int64_t result = 2 * (int64_t)count + has_failed;
  if (hook_end_with_data(hook, NULL, result, (void *)adopted, count * sizeof(void *)) != result)
    hook_diverge(hook, "memory from malloc", "no memory",
                 "the replay has less memory than the recording had");
  for (size_t i = 0; i < count; i++)
    adopt(hook, adopted[i]);
  hook_unlock(hook, &pool_lock);
  hook_leave(hook);
}

void pool_hold(struct hook *hook) { hook_lock(hook, &pool_lock); }
void pool_let_go(struct hook *hook) { hook_unlock(hook, &pool_lock); }

struct block_list pool_take(uint32_t size_class) {
  struct hook hook;
  struct block_list list = {0};
  if (!begin_turn(&hook, CALL_malloc, size_class))
    return list;
  if (!hook_replaying() || hook_await(&hook) % 2 == 0)
    list = take(size_class);
  end_turn(&hook, !list.first);
  return list;
}

void pool_give(uint32_t size_class, struct block_list blocks) {
  struct hook hook;
  if (!begin_turn(&hook, CALL_free, size_class))
    return;
  struct block_header *last = blocks.first;
  while (last->next)
    last = last->next;
  put(blocks.first, last);
  end_turn(&hook, false);
}
