#include "runtime/heap/pool.h"

#include "runtime/hooks/hook.h"
#include "runtime/os/system.h"

#include <sys/mman.h>

enum {
  BATCH_BYTES = 32 * 1024,
  MAX_BATCH = 256,
  GROWTH = 1024 * 1024,
  // Free large blocks beyond this much go back to the kernel.
  RETAINED_BYTES = 64 * 1024 * 1024,
  // Keeps blocks of equal size from competing for the same cache sets.
  COLOUR_STEP = 5 * 64,
  ORPHANS_A_TURN = 2 * MAX_BATCH,
};

// Everything here changes only in turns, and so in the same way in replay.
static struct recorded_lock pool_lock;
static struct block_list free_blocks[CLASS_COUNT];
static uintptr_t unused = OS_HEAP_BASE;
static uintptr_t chunk_next, chunk_end;
static size_t retained_bytes;
static size_t colour;

size_t pool_batch_size(uint32_t size_class) {
  size_t count = BATCH_BYTES / pool_class_size(size_class);
  return count > MAX_BATCH ? MAX_BATCH : count ? count : 1;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static uintptr_t map_unused(size_t size) {
  if (unused + size > OS_HEAP_END || !os_map_at(unused, size))
    return 0;
  unused += size;
  return unused - size;
}

static struct block_header *start_block(uintptr_t address, uint32_t size_class, struct block_header *next) {
  struct block_header *block = (struct block_header *)address;
  *block = (struct block_header){next, size_class, BLOCK_UNTOUCHED};
  return block;
}

// A batch has cache lines of its own.
static struct block_list carve_batch(uint32_t size_class) {
  size_t size = pool_class_size(size_class);
  struct block_list list = {.count = pool_batch_size(size_class)};
  size_t bytes = round_up(size * list.count, 64);
  if (chunk_end - chunk_next < bytes) {
    uintptr_t more = map_unused(GROWTH);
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

// A large block's pages after the header's own; they can go back to the kernel.
static uintptr_t body_of(const struct block_header *block) {
  return round_up((uintptr_t)(block + 1), OS_PAGE_SIZE);
}

static size_t body_size(const struct block_header *block) {
  return round_up((uintptr_t)block + pool_class_size(block->size_class), OS_PAGE_SIZE) - body_of(block);
}

static struct block_list map_large(uint32_t size_class) {
  // The program's bytes start on a cache line.
  size_t offset = colour % OS_PAGE_SIZE + 64 - sizeof(struct block_header);
  uintptr_t address = map_unused(round_up(offset + pool_class_size(size_class), OS_PAGE_SIZE));
  if (!address)
    return (struct block_list){0};
  colour += COLOUR_STEP;
  return (struct block_list){start_block(address + offset, size_class, NULL), 1};
}

static bool revive_large(struct block_header *block) {
  if (block->state == BLOCK_UNTOUCHED)
    return os_map_at(body_of(block), body_size(block));
  retained_bytes -= body_size(block);
  return true;
}

static void retire_large(struct block_header *block) {
  if (retained_bytes + body_size(block) <= RETAINED_BYTES) {
    retained_bytes += body_size(block);
    return;
  }
  // MPI patches this function, to learn that memory which it has registered is gone.
  REAL(munmap)((void *)body_of(block), body_size(block));
  __builtin_memset(block + 1, 0, body_of(block) - (uintptr_t)(block + 1));
  block->state = BLOCK_UNTOUCHED;
}

static struct block_list take(uint32_t size_class) {
  struct block_list *pool = &free_blocks[size_class];
  bool is_large = size_class >= FIRST_LARGE_CLASS;
  if (!pool->first)
    return is_large ? map_large(size_class) : carve_batch(size_class);
  if (is_large && !revive_large(pool->first))
    return (struct block_list){0};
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
  if (last->size_class >= FIRST_LARGE_CLASS)
    retire_large(last);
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
