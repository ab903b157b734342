// The allocation functions. A block goes to the program's heap if the program's own code asks for it; the C
// library and others allocate lazily, on whichever thread comes first.
#include "runtime/heap/heap.h"
#include "runtime/hooks/real.h"
#include "runtime/order/access.h"
#include "runtime/order/thread.h"
#include "runtime/os/system.h"
#include "runtime/process/modules.h"
#include "runtime/races/races.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

void *__partrace_memcpy(void *destination, const void *source, size_t size);
void *__partrace_memset(void *destination, int byte, size_t size);
void *__libc_malloc(size_t size);

static bool is_enabled;

static bool is_for_program(uintptr_t caller) {
  return is_enabled && heap_is_available() && modules_is_program(caller);
}

// Recording may have stopped just now, and then the C library takes over.
static void *allocate(size_t size, size_t alignment) {
  void *block = heap_allocate(size, alignment, NULL);
  if (!block && !heap_is_available())
    return REAL(memalign)(alignment, size);
  if (!block)
    errno = ENOMEM;
  return block;
}

static RUNTIME_TLS void *lent_block;
static RUNTIME_TLS size_t lent_room;

void heap_lend(void *block, size_t room) {
  lent_block = block;
  lent_room = block ? room : 0;
}

static void *our_malloc(size_t size) {
  if (is_for_program(CALLER))
    return allocate(size, 1);
  if (size >= lent_room)
    return REAL(malloc)(size);
  lent_room = 0;
  return lent_block;
}

static void free_for(void *block, uintptr_t caller) {
  RACES(on_free(block, heap_usable_size(block), caller));
  heap_free(block);
}

static void our_free(void *block) {
  if (!heap_owns(block)) {
    RACES(on_library_free(block));
    REAL(free)(block);
  } else if (block != lent_block) {
    free_for(block, CALLER);
  }
}

WRAPPER __attribute__((alias("our_malloc"))) void *malloc(size_t size);
WRAPPER __attribute__((alias("our_free"))) void free(void *block);

// Looking a function up frees the message of an earlier dlsym that failed, so free must be known by then.
static void look_up_free(void) { our_free(NULL); }
__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(void) = look_up_free;

void heap_init(void) {
  void *(*volatile used_malloc)(size_t) = malloc;
  is_enabled = used_malloc == our_malloc && REAL(malloc) == REAL(__libc_malloc);
}

WRAPPER void *calloc(size_t count, size_t size) {
  size_t total = 0;
  if (!is_for_program(CALLER) || __builtin_mul_overflow(count, size, &total))
    return REAL(calloc)(count, size);
  bool is_zeroed = false;
  void *block = heap_allocate(total, 1, &is_zeroed);
  if (!block && !heap_is_available())
    return REAL(calloc)(count, size);
  if (!block)
    errno = ENOMEM;
  return block && !is_zeroed ? __partrace_memset(block, 0, total) : block;
}

static void *reallocate(void *old, size_t size, uintptr_t caller) {
  if (!heap_owns(old))
    return !old && is_for_program(caller) ? allocate(size, 1) : REAL(realloc)(old, size);
  size_t room = heap_usable_size(old);
  if (size && size <= room && size >= room / 2) {
    heap_resize(old, size);
    return old;
  }
  void *block = !size ? NULL : heap_is_available() ? allocate(size, 1) : REAL(malloc)(size);
  if (block)
    __partrace_memcpy(block, old, size < room ? size : room);
  if (block || !size)
    free_for(old, caller);
  return block;
}

WRAPPER void *realloc(void *old, size_t size) { return reallocate(old, size, CALLER); }

WRAPPER void *reallocarray(void *old, size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) {
    errno = ENOMEM;
    return NULL;
  }
  return is_enabled ? reallocate(old, total, CALLER) : realloc(old, total);
}

static bool is_power_of_two(size_t number) { return number && !(number & (number - 1)); }

WRAPPER void *memalign(size_t alignment, size_t size) {
  return is_for_program(CALLER) && is_power_of_two(alignment) ? allocate(size, alignment)
                                                              : REAL(memalign)(alignment, size);
}

WRAPPER void *aligned_alloc(size_t alignment, size_t size) {
  return is_for_program(CALLER) && is_power_of_two(alignment) ? allocate(size, alignment)
                                                              : REAL(aligned_alloc)(alignment, size);
}

WRAPPER void *valloc(size_t size) {
  return is_for_program(CALLER) ? allocate(size, OS_PAGE_SIZE) : REAL(valloc)(size);
}

WRAPPER int posix_memalign(void **result, size_t alignment, size_t size) {
  if (!is_for_program(CALLER) || !is_power_of_two(alignment / sizeof(void *)) || alignment % sizeof(void *))
    return REAL(posix_memalign)(result, alignment, size);
  int saved_errno = errno;
  void *block = allocate(size, alignment);
  errno = saved_errno;
  if (block)
    access_copy_out((void *)result, (const void *)&block, sizeof block);
  return block ? 0 : ENOMEM;
}

WRAPPER size_t malloc_usable_size(void *block) {
  if (!heap_owns(block))
    return REAL(malloc_usable_size)(block);
  heap_resize(block, heap_usable_size(block));
  return heap_usable_size(block);
}
