// Chained hashing, with the newest entry first in each chain.
#include "runtime/hooks/mpi/handles.h"

#include "runtime/hooks/mpi/library.h"

#include <stdlib.h>

enum { FIRST_BUCKET_COUNT = 64 };

static struct handle_entry **bucket_of(const struct handles *table, const void *handle) {
  uint64_t mixed = (uintptr_t)handle * 0x9e3779b97f4a7c15U;
  return &table->buckets[(mixed >> 32) & (table->bucket_count - 1)];
}

// The link in the handle's chain that points at `entry`, or at the chain's end for null.
static struct handle_entry **link_to(const struct handles *table, const void *handle,
                                     const struct handle_entry *entry) {
  struct handle_entry **link = bucket_of(table, handle);
  while (*link != entry)
    link = &(*link)->next;
  return link;
}

static void grow(struct handles *table) {
  struct handles old = *table;
  table->bucket_count = old.bucket_count ? 2 * old.bucket_count : FIRST_BUCKET_COUNT;
  table->buckets = library_allocate(table->bucket_count * sizeof(struct handle_entry *));
  for (size_t i = 0; i < old.bucket_count; i++) {
    for (struct handle_entry *entry; (entry = old.buckets[i]);) {
      old.buckets[i] = entry->next;
      entry->next = NULL;
      *link_to(table, entry->handle, NULL) = entry;
    }
  }
  free(old.buckets);
}

void handles_add(struct handles *table, struct handle_entry *entry, const void *handle) {
  if (table->count++ == table->bucket_count)
    grow(table);
  struct handle_entry **bucket = bucket_of(table, handle);
  *entry = (struct handle_entry){.handle = handle, .next = *bucket};
  *bucket = entry;
}

void *handles_find(const struct handles *table, const void *handle) {
  struct handle_entry *entry = table->count ? *bucket_of(table, handle) : NULL;
  while (entry && entry->handle != handle)
    entry = entry->next;
  return entry;
}

void handles_remove(struct handles *table, struct handle_entry *entry) {
  *link_to(table, entry->handle, entry) = entry->next;
  table->count--;
}
