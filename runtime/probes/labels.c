#include "runtime/probes/labels.h"

#include "runtime/log/definitions.h"
#include "runtime/log/writer.h"
#include "runtime/os/lock.h"

#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_NAME = 1024, MOST_LABELS = 1 << 16, ENTRY_COUNT = 2 * MOST_LABELS };

// A name is known by its hash alone. An entry is complete before it has one, so lookups need no lock.
struct entry {
  _Atomic uint64_t hash;
  uint64_t number;
};

static _Alignas(OS_PAGE_SIZE) struct entry entries[ENTRY_COUNT];
static struct lock lock;
static uint64_t label_count;

struct bytes labels_trim(const char *name) {
  enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
  size_t size = name ? strnlen(name, LONGEST_NAME + 1) : 0;
  if (size > LONGEST_NAME)
    for (size = LONGEST_NAME; size && (name[size] & CONTINUATION_MASK) == CONTINUATION;)
      size--;
  return (struct bytes){name, size};
}

// The entry with this hash, or the free one where it belongs.
static struct entry *find(uint64_t hash) {
  for (uint64_t index = hash >> 1;; index++) {
    struct entry *entry = &entries[index % ENTRY_COUNT];
    uint64_t found = atomic_load_explicit(&entry->hash, memory_order_acquire);
    if (!found || found == hash)
      return entry;
  }
}

static uint64_t define(enum label_category category, struct bytes name, const char *unit) {
  static const char *const categories[] = {
      [LABEL_USER] = "user", [LABEL_ACTIVITY] = "activity", [LABEL_RESOURCE] = "resource"};
  writer_append_process(EVENT_label, &(struct event_label){.label = ++label_count,
                                                           .name = name,
                                                           .category = text_of(categories[category]),
                                                           .unit = text_of(unit)});
  return label_count;
}

static uint64_t add(uint64_t hash, enum label_category category, struct bytes name, const char *unit) {
  struct entry *entry = find(hash);
  if (entry->hash)
    return entry->number;
  if (label_count == MOST_LABELS) {
    os_message("warning: the program uses more than %d names; further ones are recorded as (other)",
               MOST_LABELS);
    define(LABEL_USER, text_of("(other)"), "");
  }
  if (label_count > MOST_LABELS && category == LABEL_USER)
    return MOST_LABELS + 1;
  entry->number = define(category, name, unit);
  entry->hash = hash;
  return entry->number;
}

uint64_t labels_number(enum label_category category, const char *name, const char *unit) {
  struct bytes kept = labels_trim(name);
  uint64_t hash = XXH3_64bits_withSeed(kept.data, kept.size, category) | 1;
  const struct entry *entry = find(hash);
  if (entry->hash == hash)
    return entry->number;
  lock_acquire(&lock);
  uint64_t number = add(hash, category, kept, unit);
  lock_release(&lock);
  return number;
}

void labels_forget(void) {
  OS_CALL(madvise, entries, sizeof entries, MADV_DONTNEED);
  label_count = 0;
}
