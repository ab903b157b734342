#include "runtime/hooks/mpi/alone/aliases.h"

#include "runtime/hooks/mpi/handles.h"
#include "runtime/hooks/mpi/library.h"
#include "runtime/os/system.h"

#include <stdlib.h>

struct alias {
  struct handle_entry entry;
  char *present;
  void *allocation; // null unless it stands in for MPI's memory
  size_t size;
};

static struct lock lock;
static struct handles aliases;

static struct alias *find(uint64_t stored) { return handles_find(&aliases, (void *)stored); }

static struct alias *find_or_add(uint64_t stored) {
  struct alias *alias = find(stored);
  if (!alias) {
    alias = library_allocate(sizeof *alias);
    handles_add(&aliases, &alias->entry, (void *)stored);
  }
  return alias;
}

char *aliases_resolve(uint64_t stored) {
  lock_acquire(&lock);
  const struct alias *alias = find(stored);
  char *present = alias ? alias->present : (char *)stored;
  lock_release(&lock);
  return present;
}

void aliases_set(uint64_t stored, void *present) {
  lock_acquire(&lock);
  struct alias *alias = stored == (uintptr_t)present ? find(stored) : find_or_add(stored);
  // MPI has reused the address, so nothing refers to the old memory any more.
  if (alias && alias->present != present) {
    free(alias->allocation);
    *alias = (struct alias){alias->entry, .present = present};
  }
  lock_release(&lock);
}

void aliases_allocate(uint64_t stored, size_t size) {
  lock_acquire(&lock);
  struct alias *alias = find_or_add(stored);
  if (!alias->allocation || alias->size != size) {
    free(alias->allocation);
    char *memory = alias->allocation = library_allocate(size + OS_PAGE_SIZE);
    alias->present = memory + ((stored - (uintptr_t)memory) % OS_PAGE_SIZE);
    alias->size = size;
  }
  lock_release(&lock);
}

void aliases_release(uint64_t stored) { aliases_set(stored, (void *)stored); }
