// A hash table from MPI's handles to the structs that embed its entries. The caller does the locking.
//
// MPI may reuse a handle before the entry of its last use is removed; the newest entry then hides the other.
#ifndef PARTRACE_HOOKS_MPI_HANDLES_H
#define PARTRACE_HOOKS_MPI_HANDLES_H

#include <stddef.h>

// The first member of its struct.
struct handle_entry {
  const void *handle;
  struct handle_entry *next;
};

// Empty when zeroed.
struct handles {
  struct handle_entry **buckets;
  size_t bucket_count;
  size_t count;
};

void handles_add(struct handles *table, struct handle_entry *entry, const void *handle);
// Null if there is none.
void *handles_find(const struct handles *table, const void *handle);
void handles_remove(struct handles *table, struct handle_entry *entry);

#endif
