// Blocks that have pages of their own, and the heap's address space. Callers hold the pool's turn.
#ifndef PARTRACE_HEAP_LARGE_H
#define PARTRACE_HEAP_LARGE_H

#include "runtime/heap/pool.h"

// Whole pages, or 0 without memory.
uintptr_t large_map_unused(size_t size);

// The block may be of a somewhat larger class. Null without memory.
struct block_header *large_take(uint32_t size_class);
void large_give(struct block_header *block);

// For an address in the heap's space. It needs no turn.
bool large_may_be_unmapped(uintptr_t address);

#endif
