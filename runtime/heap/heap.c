#include "runtime/heap/heap.h"

#include "runtime/heap/large.h"
#include "runtime/order/thread.h"
#include "runtime/races/races.h"

#include <errno.h>
#include <stdlib.h>

enum { LARGEST_SOUGHT_ALIGNMENT = 4096 };

struct heap_cache {
  struct block_list lists[FIRST_LARGE_CLASS];
};

bool heap_owns(const void *pointer) { return (uintptr_t)pointer - OS_HEAP_BASE < OS_HEAP_END - OS_HEAP_BASE; }

bool heap_is_available(void) {
  struct thread *self = thread_self;
  if (!self || self->is_parked || mode_get() == MODE_OFF || __partrace_tls.mark < __partrace_tls.resumed)
    return false;
  if (!self->heap_cache)
    self->heap_cache = os_map(sizeof *self->heap_cache);
  return self->heap_cache;
}

static struct block_header *take_block(uint32_t size_class) {
  if (size_class >= FIRST_LARGE_CLASS)
    return pool_take(size_class).first;
  struct block_list *list = &thread_self->heap_cache->lists[size_class];
  if (!list->first)
    *list = pool_take(size_class);
  struct block_header *block = list->first;
  if (block)
    *list = (struct block_list){block->next, list->count - 1};
  return block;
}

void *heap_allocate(size_t size, size_t alignment, bool *is_zeroed) {
  size_t slack = alignment > sizeof(struct block_header) ? alignment : 0;
  if (size >= LARGEST_BLOCK || slack >= LARGEST_BLOCK)
    return NULL;
  struct block_header *block = take_block(pool_class_of((size ? size : 1) + slack + sizeof *block));
  if (!block)
    return NULL;
  if (is_zeroed)
    *is_zeroed = block->state == BLOCK_UNTOUCHED;
  block->state = BLOCK_IN_USE;
  block->wanted_size = size;
  struct block_header *start = block + 1;
  if (slack && (uintptr_t)start % alignment) {
    start = (struct block_header *)(((uintptr_t)start + alignment) / alignment * alignment);
    start[-1] = (struct block_header){.next = block, .state = BLOCK_ALIGNED};
  }
  RACES(forget((char *)start + size, heap_usable_size(start) - size));
  RACES(on_allocate(start, size));
  return start;
}

static struct block_header *header_of(const void *pointer) {
  struct block_header *block = (struct block_header *)pointer - 1;
  return block->state == BLOCK_ALIGNED ? block->next : block;
}

size_t heap_usable_size(const void *pointer) {
  const struct block_header *block = header_of(pointer);
  return (uintptr_t)block + pool_class_size(block->size_class) - (uintptr_t)pointer;
}

void heap_resize(void *pointer, size_t size) { header_of(pointer)->wanted_size = size; }

// The page before a buffer may be a guard that the program has protected. The kernel reads a signal mask
// before it refuses the operation.
static bool is_readable(const struct block_header *block) {
  enum { NO_OPERATION = -1 };
  return ((uintptr_t)(block + 1) % OS_PAGE_SIZE && !large_may_be_unmapped((uintptr_t)block)) ||
         OS_CALL(rt_sigprocmask, NO_OPERATION, block, NULL, sizeof(uint64_t)) != -EFAULT;
}

// Inside a block, the program's own bytes lie where a header would, so every field must be plausible.
int64_t heap_find_room(const void *pointer) {
  const struct block_header *block = (const struct block_header *)pointer - 1;
  if (!heap_owns(block) || (uintptr_t)block % sizeof *block || !is_readable(block))
    return HEAP_NO_BLOCK;
  if (block->state == BLOCK_ALIGNED && !block->size_class && block->next < block &&
      (uintptr_t)block - (uintptr_t)block->next <= LARGEST_SOUGHT_ALIGNMENT && heap_owns(block->next))
    block = block->next;
  if (block->size_class >= CLASS_COUNT)
    return HEAP_NO_BLOCK;
  if (block->state == BLOCK_FREE && (!block->next || heap_owns(block->next)))
    return HEAP_FREED_BLOCK;
  bool is_header = block->state == BLOCK_IN_USE && block->wanted_size < pool_class_size(block->size_class);
  return is_header ? (int64_t)block->wanted_size : HEAP_NO_BLOCK;
}

// Keeps the newest blocks, and gives a batch of the oldest back.
static void trim(struct block_list *list, uint32_t size_class) {
  size_t batch = pool_batch_size(size_class);
  if (list->count <= 2 * batch)
    return;
  list->count -= batch;
  struct block_header *last_kept = list->first;
  for (size_t i = 1; i < list->count; i++)
    last_kept = last_kept->next;
  struct block_list surplus = {last_kept->next, batch};
  last_kept->next = NULL;
  pool_give(size_class, surplus);
}

void heap_free(void *pointer) {
  struct block_header *block = header_of(pointer);
  // The C library aborts on these, and a user who records is often after just that failure.
  if (block->state != BLOCK_IN_USE || block->size_class >= CLASS_COUNT) {
    os_message("free(): %s", block->state == BLOCK_FREE || block->state == BLOCK_ORPHANED
                                 ? "double free"
                                 : "invalid pointer or corrupted heap");
    abort();
  }
  block->state = BLOCK_FREE;
  block->next = NULL;
  if (!thread_self && mode_get() != MODE_OFF)
    pool_abandon(block);
  if (!heap_is_available())
    return;
  if (block->size_class >= FIRST_LARGE_CLASS) {
    pool_give(block->size_class, (struct block_list){block, 1});
    return;
  }
  struct block_list *list = &thread_self->heap_cache->lists[block->size_class];
  block->next = list->first;
  *list = (struct block_list){block, list->count + 1};
  trim(list, block->size_class);
}
