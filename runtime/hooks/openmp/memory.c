// Also OpenMP's allocators. All take memory from the program's heap, whose addresses replay.
#include "runtime/hooks/openmp/memory.h"

#include "runtime/hooks/openmp/team.h"

#include <stdlib.h>
#include <string.h>

void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);
void *__partrace_memcpy(void *destination, const void *source, size_t size);
void *__partrace_memset(void *destination, int byte, size_t size);

// The numbers in omp.h.
enum { LAST_PREDEFINED_ALLOCATOR = 1024, TRAIT_ALIGNMENT = 2, TRAIT_POOL_SIZE = 4, TRAIT_FALLBACK = 5 };
enum { TRAIT_FALLBACK_ALLOCATOR = 6, FALLBACK_NULL = 12, FALLBACK_ABORT = 13, FALLBACK_ALLOCATOR = 14 };

struct trait {
  int key;
  uintptr_t value;
};

struct allocator {
  size_t alignment;
  size_t pool_size; // 0 if there is no limit
  uintptr_t fallback;
  uintptr_t fallback_allocator;
  struct turnstile turnstile;
  size_t used;
};

// Lies directly before the block that the program gets.
struct block_header {
  void *start;
  size_t size;
  uintptr_t allocator;
};

static void *require(void *block) {
  if (!block) {
    os_message("OpenMP: out of memory");
    abort();
  }
  return block;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

void *private_allocate(size_t size) { return require(__libc_calloc(1, larger(size, 1))); }
void private_free(void *block) { __libc_free(block); }

void *visible_allocate(size_t size) {
  return require(aligned_alloc(PARTRACE_LINE_SIZE, round_up(larger(size, 1), PARTRACE_LINE_SIZE)));
}

uintptr_t openmp_init_allocator(uintptr_t space, int count, const struct trait *traits) {
  (void)space;
  struct allocator *allocator = visible_allocate(sizeof *allocator);
  *allocator = (struct allocator){0};
  for (const struct trait *trait = traits; count--; trait++) {
    if (trait->value == UINTPTR_MAX) // omp_atv_default
      continue;
    if (trait->key == TRAIT_ALIGNMENT)
      allocator->alignment = trait->value;
    else if (trait->key == TRAIT_POOL_SIZE)
      allocator->pool_size = trait->value;
    else if (trait->key == TRAIT_FALLBACK)
      allocator->fallback = trait->value;
    else if (trait->key == TRAIT_FALLBACK_ALLOCATOR)
      allocator->fallback_allocator = trait->value;
  }
  return (uintptr_t)allocator;
}

static struct allocator *custom_allocator(uintptr_t handle) {
  return handle > LAST_PREDEFINED_ALLOCATOR ? (struct allocator *)handle : NULL;
}

void openmp_destroy_allocator(uintptr_t handle) { free(custom_allocator(handle)); }

// False if the pool is too small.
static bool change_use(struct allocator *allocator, ptrdiff_t change) {
  if (!allocator || !allocator->pool_size)
    return true;
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  turnstile_enter(&step, &allocator->turnstile);
  bool fits = allocator->used + (size_t)change <= allocator->pool_size;
  if (fits)
    allocator->used += (size_t)change;
  turnstile_leave(&step, &allocator->turnstile, fits);
  return fits;
}

void *openmp_aligned_alloc(size_t alignment, size_t size, uintptr_t handle) {
  if (!size || size > PTRDIFF_MAX / 2)
    return NULL;
  handle = handle ? handle : openmp_self->task->controls.allocator;
  struct allocator *allocator = custom_allocator(handle);
  alignment = larger(larger(alignment, _Alignof(max_align_t)), allocator ? allocator->alignment : 0);
  while (!change_use(allocator, (ptrdiff_t)size)) {
    if (allocator->fallback == FALLBACK_NULL)
      return NULL;
    if (allocator->fallback == FALLBACK_ABORT)
      require(NULL);
    handle = allocator->fallback == FALLBACK_ALLOCATOR ? allocator->fallback_allocator : DEFAULT_ALLOCATOR;
    allocator = custom_allocator(handle);
  }
  size_t offset = round_up(sizeof(struct block_header), alignment);
  char *start = aligned_alloc(alignment, round_up(offset + size, alignment));
  if (!start) {
    change_use(allocator, -(ptrdiff_t)size);
    return NULL;
  }
  ((struct block_header *)(start + offset))[-1] = (struct block_header){start, size, handle};
  return start + offset;
}

void openmp_free(void *block) {
  if (!block)
    return;
  struct block_header header = ((struct block_header *)block)[-1];
  change_use(custom_allocator(header.allocator), -(ptrdiff_t)header.size);
  free(header.start);
}

void *openmp_alloc(size_t size, uintptr_t handle) { return openmp_aligned_alloc(1, size, handle); }

void *openmp_aligned_calloc(size_t alignment, size_t count, size_t size, uintptr_t handle) {
  void *block =
      __builtin_mul_overflow(count, size, &size) ? NULL : openmp_aligned_alloc(alignment, size, handle);
  return block ? __partrace_memset(block, 0, size) : NULL;
}

void *openmp_calloc(size_t count, size_t size, uintptr_t handle) {
  return openmp_aligned_calloc(1, count, size, handle);
}

void *openmp_realloc(void *old, size_t size, uintptr_t handle) {
  struct block_header header = old ? ((struct block_header *)old)[-1] : (struct block_header){0};
  void *block = openmp_alloc(size, handle ? handle : header.allocator);
  if (block && old)
    __partrace_memcpy(block, old, size < header.size ? size : header.size);
  if (block || !size)
    openmp_free(old);
  return block;
}

// The compiler's forms, which name the thread first.
void *openmp_thread_alloc(UNUSED int thread, size_t size, uintptr_t handle) {
  return openmp_alloc(size, handle);
}
void openmp_thread_free(UNUSED int thread, void *block) { openmp_free(block); }
void openmp_thread_destroy_allocator(UNUSED int thread, uintptr_t handle) {
  openmp_destroy_allocator(handle);
}

void *openmp_thread_aligned_alloc(UNUSED int thread, size_t alignment, size_t size, uintptr_t handle) {
  return openmp_aligned_alloc(alignment, size, handle);
}

uintptr_t openmp_thread_init_allocator(UNUSED int thread, uintptr_t space, int count,
                                       const struct trait *traits) {
  return openmp_init_allocator(space, count, traits);
}
