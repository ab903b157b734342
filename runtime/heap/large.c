// A free block keeps its pages, so that using it again costs no faults. It gives them back to the kernel when
// they would raise the peak of memory.
#include "runtime/heap/large.h"

#include "runtime/hooks/real.h"
#include "runtime/os/system.h"

#include <sys/mman.h>

enum {
  MOST_KEPT_BYTES = 64 * 1024 * 1024,
  // Keeps blocks of equal size from competing for the same cache sets.
  COLOUR_STEP = 5 * 64,
};

static struct block_header *kept[CLASS_COUNT];
static struct block_header *released[CLASS_COUNT];
static _Atomic uintptr_t unused = OS_HEAP_BASE;
// All pages that were ever given back lie between these.
static _Atomic uintptr_t holes_start = OS_HEAP_END, holes_end;
static size_t colour;
static size_t kept_bytes, used_bytes, most_used_bytes;
// Allowed above the peak of use. It grows when pages that were given back are needed again.
static size_t slack_bytes;

uintptr_t large_map_unused(size_t size) {
  if (unused + size > OS_HEAP_END || !os_map_at(unused, size))
    return 0;
  unused += size;
  return unused - size;
}

bool large_may_be_unmapped(uintptr_t address) {
  return address >= unused || (address >= holes_start && address < holes_end);
}

// The pages after the header's own.
static uintptr_t body_of(const struct block_header *block) {
  return pool_round_up((uintptr_t)(block + 1), OS_PAGE_SIZE);
}

static size_t body_size(const struct block_header *block) {
  return pool_round_up((uintptr_t)block + pool_class_size(block->size_class), OS_PAGE_SIZE) - body_of(block);
}

static void push(struct block_header **lists, struct block_header *block) {
  block->next = lists[block->size_class];
  lists[block->size_class] = block;
}

static struct block_header *pop(struct block_header **list) {
  struct block_header *block = *list;
  *list = block->next;
  block->next = NULL;
  return block;
}

static struct block_header *pop_kept(uint32_t size_class) {
  kept_bytes -= body_size(kept[size_class]);
  return pop(&kept[size_class]);
}

static void release(struct block_header *block) {
  if (body_of(block) < holes_start)
    holes_start = body_of(block);
  if (body_of(block) + body_size(block) > holes_end)
    holes_end = body_of(block) + body_size(block);
  // MPI patches this function, to learn that memory which it has registered is gone.
  REAL(munmap)((void *)body_of(block), body_size(block));
  __builtin_memset(block + 1, 0, body_of(block) - (uintptr_t)(block + 1));
  block->state = BLOCK_UNTOUCHED;
  push(released, block);
}

static void make_room(size_t size) {
  size_t peak = used_bytes + size > most_used_bytes ? used_bytes + size : most_used_bytes;
  size_t allowed = peak + peak / 16 + slack_bytes - (used_bytes + size);
  for (uint32_t size_class = FIRST_LARGE_CLASS; size_class < CLASS_COUNT && kept_bytes > allowed;
       size_class++)
    while (kept[size_class] && kept_bytes > allowed)
      release(pop_kept(size_class));
}

static struct block_header *map_block(uint32_t size_class) {
  // The program's bytes start on a cache line.
  size_t offset = colour % OS_PAGE_SIZE + 64 - sizeof(struct block_header);
  uintptr_t address = large_map_unused(pool_round_up(offset + pool_class_size(size_class), OS_PAGE_SIZE));
  if (!address)
    return NULL;
  colour += COLOUR_STEP;
  struct block_header *block = (struct block_header *)(address + offset);
  *block = (struct block_header){{NULL}, size_class, BLOCK_UNTOUCHED};
  return block;
}

static struct block_header *revive(uint32_t size_class) {
  if (!os_map_at(body_of(released[size_class]), body_size(released[size_class])))
    return NULL;
  slack_bytes += pool_class_size(size_class) / 8;
  return pop(&released[size_class]);
}

// A failure changes nothing, since a replay does not repeat it.
static struct block_header *find_block(uint32_t size_class) {
  for (uint32_t larger = size_class; larger < size_class + CLASS_STEPS && larger < CLASS_COUNT; larger++)
    if (kept[larger])
      return pop_kept(larger);
  struct block_header *block = released[size_class] ? revive(size_class) : map_block(size_class);
  if (block)
    make_room(body_size(block));
  return block;
}

struct block_header *large_take(uint32_t size_class) {
  struct block_header *block = find_block(size_class);
  used_bytes += block ? body_size(block) : 0;
  if (used_bytes > most_used_bytes)
    most_used_bytes = used_bytes;
  return block;
}

void large_give(struct block_header *block) {
  used_bytes -= body_size(block);
  if (kept_bytes + body_size(block) > MOST_KEPT_BYTES) {
    release(block);
    return;
  }
  kept_bytes += body_size(block);
  push(kept, block);
}
