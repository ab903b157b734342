// Open addressing, with the slots at most half full.
#include "viewer-export/analysis/performance/tally.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 16 };

static void enter(struct tally *tally, uint32_t index) {
  uint32_t slot = tally_hash(*(struct tally_key *)tally_at(tally, index));
  while (tally->slots[slot & (tally->slot_count - 1)])
    slot++;
  tally->slots[slot & (tally->slot_count - 1)] = index + 1;
}

static void make_slots(struct tally *tally) {
  g_free(tally->slots);
  tally->slots = g_new0(uint32_t, tally->slot_count);
  for (uint32_t i = 0; i < tally->count; i++)
    enter(tally, i);
}

void *tally_add(struct tally *tally, struct tally_key key) {
  if (tally->count == tally->slot_count / 2) {
    tally->slot_count = MAX(tally->slot_count * 2, FIRST_SLOT_COUNT);
    tally->entries = g_realloc_n(tally->entries, tally->slot_count / 2, tally->entry_size);
    make_slots(tally);
  }
  struct tally_key *entry = memset(tally_at(tally, tally->count), 0, tally->entry_size);
  *entry = key;
  enter(tally, tally->count++);
  return entry;
}

void tally_keep(struct tally *tally, bool (*is_kept)(const void *entry)) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < tally->count; i++)
    if (is_kept(tally_at(tally, i)))
      memmove(tally_at(tally, kept++), tally_at(tally, i), tally->entry_size);
  tally->count = kept;
  make_slots(tally);
}

void tally_clear(struct tally *tally) {
  g_free(tally->entries);
  g_free(tally->slots);
  *tally = (struct tally){.entry_size = tally->entry_size};
}
