// The program's own heap, whose addresses come back in replay: a cache for each lane over a shared pool that
// is used in recorded turns. What libraries allocate for themselves stays in the C library's heap.
#ifndef PARTRACE_HEAP_HEAP_H
#define PARTRACE_HEAP_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The heap stays unused if the program brings its own allocator.
void heap_init(void);

// Whether the calling thread may now allocate here.
bool heap_is_available(void);
bool heap_owns(const void *pointer);

// Null without memory. `is_zeroed` may be null.
void *heap_allocate(size_t size, size_t alignment, bool *is_zeroed);
// A block that is freed inside a wrapped call, or after recording has stopped, is never reused.
void heap_free(void *pointer);
size_t heap_usable_size(const void *pointer);
// The program may use so many bytes from now on, which the block already has.
void heap_resize(void *pointer, size_t size);

// What the program may use of the block that starts at this pointer, which may be any.
enum { HEAP_NO_BLOCK = -1, HEAP_FREED_BLOCK = -2 };
int64_t heap_find_room(const void *pointer);

// Lets a library keep an object here: its next malloc on this thread gets `block` if `room` is enough, and
// its free of the block does nothing. Null ends the loan.
void heap_lend(void *block, size_t room);

#endif
