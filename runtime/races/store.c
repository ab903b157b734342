// A free list for each power of two.
#include "runtime/races/store.h"

#include "runtime/os/lock.h"
#include "runtime/os/system.h"
#include "runtime/races/report.h"

#include <string.h>

enum { SMALLEST_SIZE = 32, SLAB_SIZE = 64 * 1024, SIZE_CLASSES = 64 };

static struct size_class {
  _Alignas(64) struct lock lock;
  void *freed;
  char *unused;
  char *end;
} classes[SIZE_CLASSES];

static int class_of(size_t size) { return 64 - __builtin_clzll((size - 1) | (SMALLEST_SIZE - 1)); }

void *store_map(size_t size) {
  void *memory = os_map(size);
  if (!memory)
    report_failure("it has run out of address space; raise `ulimit -v`");
  return memory;
}

void *store_allocate(size_t size) {
  struct size_class *class = &classes[class_of(size)];
  size_t room = (size_t)1 << class_of(size);
  lock_acquire(&class->lock);
  void *block = class->freed;
  if (block) {
    class->freed = *(void **)block;
  } else {
    if (class->unused == class->end) {
      size_t slab_size = room > SLAB_SIZE ? room : SLAB_SIZE;
      class->unused = store_map(slab_size);
      class->end = class->unused + slab_size;
    }
    block = class->unused;
    class->unused += room;
  }
  lock_release(&class->lock);
  return memset(block, 0, size);
}

void store_free(void *block, size_t size) {
  if (!block)
    return;
  struct size_class *class = &classes[class_of(size)];
  lock_acquire(&class->lock);
  *(void **)block = class->freed;
  class->freed = block;
  lock_release(&class->lock);
}
