// Sums by key. Unlike a GHashTable's, its entries lie in one array, which can be sent to another process as
// it is, and a look-up is inlined, since most events need one.
#ifndef PARTRACE_PERFORMANCE_TALLY_H
#define PARTRACE_PERFORMANCE_TALLY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// The first member of every entry.
struct tally_key {
  uint64_t first;
  uint64_t second;
};

struct tally {
  char *entries; // in order of creation; they move when one is added
  uint32_t entry_size;
  uint32_t count;
  uint32_t *slots; // an entry's index plus 1, or 0
  uint32_t slot_count;
};

#define TALLY_OF(type) ((struct tally){.entry_size = sizeof(type)})

// Leaves it empty and usable.
void tally_clear(struct tally *tally);
// The key must be new. The rest of its entry is zero.
void *tally_add(struct tally *tally, struct tally_key key);
// Forgets the other entries.
void tally_keep(struct tally *tally, bool (*is_kept)(const void *entry));

static inline void *tally_at(const struct tally *tally, uint32_t index) {
  return tally->entries + (size_t)index * tally->entry_size;
}

static inline uint32_t tally_index(const struct tally *tally, const void *entry) {
  return (uint32_t)(((const char *)entry - tally->entries) / tally->entry_size);
}

static inline uint32_t tally_hash(struct tally_key key) {
  return (uint32_t)(((key.first * 0x9e3779b97f4a7c15U + key.second) * 0xd6e8feb86659fd93U) >> 32);
}

// The entry's index plus 1, or 0 if there is none.
static inline uint32_t tally_locate(const struct tally *tally, struct tally_key key) {
  if (!tally->count)
    return 0;
  for (uint32_t slot = tally_hash(key);; slot++) {
    uint32_t found = tally->slots[slot & (tally->slot_count - 1)];
    const struct tally_key *known = found ? tally_at(tally, found - 1) : NULL;
    if (!known || (known->first == key.first && known->second == key.second))
      return found;
  }
}

static inline void *tally_find(const struct tally *tally, uint64_t first, uint64_t second) {
  uint32_t found = tally_locate(tally, (struct tally_key){first, second});
  return found ? tally_at(tally, found - 1) : NULL;
}

static inline void *tally_obtain(struct tally *tally, uint64_t first, uint64_t second) {
  void *entry = tally_find(tally, first, second);
  return entry ? entry : tally_add(tally, (struct tally_key){first, second});
}

// For sorting.
static inline int tally_ascending(uint64_t a, uint64_t b) { return (a > b) - (a < b); }
static inline int tally_descending(uint64_t a, uint64_t b) { return tally_ascending(b, a); }

#endif
