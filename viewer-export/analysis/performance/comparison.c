#include "viewer-export/analysis/performance/comparison.h"

struct pair {
  struct tally_key key; // the name, which is interned, and the kind
  struct change change;
};

static void add_side(struct tally *pairs, const GArray *flat, bool is_before) {
  for (guint i = 0; i < flat->len; i++) {
    const struct profile_entry *entry = &g_array_index(flat, struct profile_entry, i);
    struct pair *pair = tally_obtain(pairs, (uintptr_t)entry->name, entry->kind);
    struct profile_entry *side = is_before ? &pair->change.before : &pair->change.after;
    if (!side->name)
      *side = (struct profile_entry){entry->name, entry->kind, .site = entry->site};
    side->count += entry->count;
    side->total += entry->total;
    side->self += entry->self;
  }
}

static uint64_t size_of(const struct change *change) {
  return MAX(change->before.self, change->after.self) - MIN(change->before.self, change->after.self);
}

static int compare(const void *first, const void *second) {
  return tally_descending(size_of(first), size_of(second));
}

GArray *comparison_list(const struct performance *before, const struct performance *after) {
  struct tally pairs = TALLY_OF(struct pair);
  add_side(&pairs, after->flat, false);
  add_side(&pairs, before->flat, true);
  GArray *changes = g_array_new(false, false, sizeof(struct change));
  for (uint32_t i = 0; i < pairs.count; i++)
    g_array_append_val(changes, ((struct pair *)tally_at(&pairs, i))->change);
  tally_clear(&pairs);
  g_array_sort(changes, compare);
  return changes;
}
