#include "runtime/hooks/mpi/alone/exposure.h"

#include "runtime/heap/heap.h"
#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/hooks/mpi/library.h"
#include "runtime/order/thread.h"
#include "runtime/os/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_SPARSE_SIZE = 1 << 20, PAGE_MAP_ENTRIES = 512, PAGE_IN_USE_SHIFT = 62 };

struct exposure {
  MPI_Win window;
  const char *base;
  size_t size;
  bool is_allocated_by_mpi;
  struct exposure *next;
  char copy[];
};

static struct lock lock;
static struct exposure *_Atomic exposures;
// Threads take turns to store changes, and must apply them in that order.
static int64_t rounds;
static RUNTIME_TLS int64_t rounds_seen;

// MPI's memory of the window that this thread is freeing. Its attribute callbacks may still use it.
static RUNTIME_TLS const char *closing;

// The kernel's entries for a row of pages.
struct page_map {
  uintptr_t first;
  uint64_t entries[PAGE_MAP_ENTRIES];
};

// Programs reserve huge windows and use little of them. A page of the program's heap that is neither in
// memory nor swapped out has never been written, so it need not be read.
static bool is_untouched(struct page_map *map, const char *address) {
  static int descriptor;
  uintptr_t page = (uintptr_t)address / OS_PAGE_SIZE;
  if (page - map->first >= PAGE_MAP_ENTRIES) {
    descriptor = descriptor ? descriptor : os_open("/proc/self/pagemap", O_RDONLY);
    map->first = page;
    if (OS_CALL(pread64, descriptor, map->entries, sizeof map->entries, page * sizeof *map->entries) !=
        sizeof map->entries)
      memset(map->entries, UINT8_MAX, sizeof map->entries);
  }
  return !(map->entries[page - map->first] >> PAGE_IN_USE_SHIFT);
}

// Visits the blocks that may not be zero. Returns whether any visit did.
static bool visit_blocks(struct exposure *exposure, enum call_id call,
                         bool (*visit)(struct exposure *, size_t offset, size_t size, enum call_id call)) {
  struct page_map map = {0};
  bool is_sparse = exposure->size >= LEAST_SPARSE_SIZE && heap_owns(exposure->base);
  bool has_any = false;
  for (size_t offset = 0, size; offset < exposure->size; offset += size) {
    const char *block = exposure->base + offset;
    bool skips = is_sparse && is_untouched(&map, block);
    size_t unit = skips ? OS_PAGE_SIZE : TAPE_BLOCK_SIZE;
    size = unit - ((uintptr_t)block % unit);
    size = size < exposure->size - offset ? size : exposure->size - offset;
    has_any |= !skips && visit(exposure, offset, size, call);
  }
  return has_any;
}

static bool copy_block(struct exposure *exposure, size_t offset, size_t size, enum call_id call) {
  (void)call;
  return memcpy(exposure->copy + offset, exposure->base + offset, size);
}

static void add(MPI_Win window, const char *base, size_t size, bool is_allocated_by_mpi) {
  struct exposure *exposure = library_allocate(sizeof *exposure + size);
  lock_acquire(&lock);
  *exposure = (struct exposure){window, base, size, is_allocated_by_mpi, exposures};
  if (!is_allocated_by_mpi)
    visit_blocks(exposure, CALL_COUNT, copy_block);
  exposures = exposure;
  lock_release(&lock);
}

void exposure_attach(MPI_Win window, void *base, size_t size) { add(window, base, size, false); }

static void *attribute_of(MPI_Win window, int key) {
  void *value = NULL;
  PMPI_Win_get_attr(window, key, (void *)&value, &(int){0});
  return value;
}

// The parts of all ranks lie in one mapping, in order. Returns its size.
static size_t find_shared_memory(MPI_Win window, char **base) {
  MPI_Group group;
  int ranks;
  PMPI_Win_get_group(window, &group);
  PMPI_Group_size(group, &ranks);
  PMPI_Group_free(&group);
  char *end = *base = NULL;
  for (int rank = 0; rank < ranks; rank++) {
    MPI_Aint size;
    char *part;
    PMPI_Win_shared_query(window, rank, &size, &(int){0}, (void *)&part);
    *base = *base || !size ? *base : part;
    end = size ? part + size : end;
  }
  return end - *base;
}

void exposure_add_window(MPI_Win window, enum call_id call) {
  if (tape_mode() != TAPE_WRITING || call == CALL_MPI_Win_create_dynamic)
    return;
  char *base = attribute_of(window, MPI_WIN_BASE);
  size_t size = call == CALL_MPI_Win_allocate_shared
                    ? find_shared_memory(window, &base)
                    : (size_t)*(MPI_Aint *)attribute_of(window, MPI_WIN_SIZE);
  if (!base || !size)
    return;
  add(window, base, size, call != CALL_MPI_Win_create);
  if (call != CALL_MPI_Win_create)
    tape_append(
        (struct record){RECORD_ALLOCATE, .call = call, .base = (uintptr_t)base, .offset = (int64_t)size},
        NULL);
}

static bool holds(const struct exposure *exposure, const char *pointer) {
  return (size_t)(pointer - exposure->base) <= exposure->size;
}

// Removes those of `window`, or of any for null, that start between the two addresses.
static void remove_within(MPI_Win window, uintptr_t lowest, uintptr_t highest) {
  lock_acquire(&lock);
  struct exposure *first = exposures;
  for (struct exposure **link = &first; *link;) {
    struct exposure *exposure = *link;
    uintptr_t base = (uintptr_t)exposure->base;
    if ((window && exposure->window != window) || base < lowest || base > highest) {
      link = &exposure->next;
      continue;
    }
    *link = exposure->next;
    free(exposure);
  }
  exposures = first;
  lock_release(&lock);
}

void exposure_detach(MPI_Win window, const void *base) {
  remove_within(window, (uintptr_t)base, (uintptr_t)base);
}

// Other windows may have been created over that memory, and outlive it.
void exposure_begin_closing(MPI_Win window) {
  lock_acquire(&lock);
  const struct exposure *own = exposures;
  while (own && !(own->window == window && own->is_allocated_by_mpi))
    own = own->next;
  lock_release(&lock);
  closing = own ? own->base : NULL;
  if (own)
    remove_within(NULL, (uintptr_t)closing, (uintptr_t)closing + own->size - 1);
}

void exposure_close_window(MPI_Win window) {
  if (closing)
    tape_append((struct record){RECORD_RELEASE, .call = CALL_MPI_Win_free, .base = (uintptr_t)closing}, NULL);
  closing = NULL;
  exposure_store_changes(CALL_MPI_Win_free);
  remove_within(window, 0, UINTPTR_MAX);
}

const char *exposure_base_of(const char *pointer) {
  lock_acquire(&lock);
  const struct exposure *exposure = exposures;
  while (exposure && !(exposure->is_allocated_by_mpi && holds(exposure, pointer)))
    exposure = exposure->next;
  const char *base = exposure ? exposure->base : pointer;
  lock_release(&lock);
  return base;
}

static bool store_block(struct exposure *exposure, size_t offset, size_t size, enum call_id call) {
  char *copy = exposure->copy + offset;
  if (memcmp(copy, exposure->base + offset, size) == 0)
    return false;
  struct change change = {0};
  memcpy(change.bytes, exposure->base + offset, size);
  for (size_t i = 0; i < size; i++)
    change.is_changed[i / 8] |= (change.bytes[i] != (uint8_t)copy[i]) << (i % 8);
  memcpy(copy, change.bytes, size);
  tape_append((struct record){RECORD_CHANGE, TAPE_NO_ARGUMENT, call, .base = (uintptr_t)exposure->base,
                              .offset = (int64_t)offset, .size = sizeof change},
              &change);
  return true;
}

void exposure_store_changes(enum call_id call) {
  if (!exposures)
    return;
  lock_acquire(&lock);
  if (rounds_seen != rounds)
    tape_append((struct record){RECORD_AWAIT, .call = call, .offset = rounds}, NULL);
  bool has_changed = false;
  for (struct exposure *exposure = exposures; exposure; exposure = exposure->next)
    has_changed |= visit_blocks(exposure, call, store_block);
  if (has_changed)
    tape_append((struct record){RECORD_ADVANCE, .call = call}, NULL);
  rounds_seen = rounds += has_changed;
  lock_release(&lock);
}
