// An external merge sort. This half fills and sorts the runs; sorter_runs.c keeps and merges them.
#include "viewer-export/export/sorter.h"

#include "viewer-export/export/sorter_runs.h"

#include <string.h>

enum {
  RUN_SIZE = 4 << 20,
  MAX_RECORD = sizeof(struct sorter_record) + SORTER_MAX_RECORD,
  MAX_ENTRIES = RUN_SIZE / sizeof(struct sorter_record),
};

struct __attribute__((packed)) entry {
  sorter_key key;
  uint32_t offset;
};

struct sorter {
  GError **error;
  char *records;
  size_t size;
  struct entry *entries;
  struct entry *spare; // as large
  size_t count;
  struct sorter_runs *runs;
  bool has_runs;
  GByteArray *sorted; // one run; in a helper all since the last pack, each after its size
  bool is_helper;
  bool is_reading;
  size_t next_entry; // if there are no runs
};

struct sorter *sorter_new(const char *folder, GError **error) {
  struct sorter *sorter = g_new(struct sorter, 1);
  *sorter = (struct sorter){error,
                            g_malloc(RUN_SIZE),
                            .entries = g_new(struct entry, MAX_ENTRIES),
                            .spare = g_new(struct entry, MAX_ENTRIES),
                            .runs = sorter_runs_new(folder, error),
                            .sorted = g_byte_array_new()};
  return sorter;
}

void sorter_free(struct sorter *sorter) {
  sorter_runs_free(sorter->runs);
  g_byte_array_unref(sorter->sorted);
  g_free(sorter->spare);
  g_free(sorter->entries);
  g_free(sorter->records);
  g_free(sorter);
}

static void merge(const struct entry *left, const struct entry *middle, const struct entry *end,
                  struct entry *out) {
  const struct entry *right = middle;
  if (right != end && right->key < right[-1].key)
    while (left != middle && right != end) {
      bool takes_right = right->key < left->key;
      *out++ = *(takes_right ? right : left);
      right += takes_right;
      left += !takes_right;
    }
  out = mempcpy(out, left, (size_t)(middle - left) * sizeof *out);
  memcpy(out, right, (size_t)(end - right) * sizeof *out);
}

// Stable. Most of an export's time would go here if keys were compared through a callback.
static void sort_entries(struct sorter *sorter) {
  enum { FIRST_WIDTH = 16 };
  size_t count = sorter->count;
  for (size_t i = 1; i < count; i++) {
    struct entry moving = sorter->entries[i];
    size_t place = i;
    for (; place % FIRST_WIDTH && moving.key < sorter->entries[place - 1].key; place--)
      sorter->entries[place] = sorter->entries[place - 1];
    sorter->entries[place] = moving;
  }
  for (size_t width = FIRST_WIDTH; width < count; width *= 2) {
    struct entry *from = sorter->entries;
    for (size_t i = 0; i < count; i += 2 * width)
      merge(from + i, from + MIN(i + width, count), from + MIN(i + 2 * width, count), sorter->spare + i);
    sorter->entries = sorter->spare;
    sorter->spare = from;
  }
}

static const struct sorter_record *record_at(const struct sorter *sorter, size_t entry) {
  return (const void *)(sorter->records + sorter->entries[entry].offset);
}

static void add_run(struct sorter *sorter, const uint8_t *records, size_t size) {
  sorter->has_runs |= size > 0;
  sorter_runs_add(sorter->runs, records, size);
}

static void spill(struct sorter *sorter) {
  sort_entries(sorter);
  GByteArray *sorted = sorter->sorted;
  if (sorter->is_helper)
    g_byte_array_append(sorted, (const uint8_t *)&sorter->size, sizeof sorter->size);
  uint8_t *out = g_byte_array_set_size(sorted, sorted->len + (guint)sorter->size)->data;
  out += sorted->len - sorter->size;
  for (size_t i = 0; i < sorter->count; i++) {
    const struct sorter_record *record = record_at(sorter, i);
    out = mempcpy(out, record, sizeof *record + record->size);
  }
  sorter->size = sorter->count = 0;
  if (sorter->is_helper)
    return;
  add_run(sorter, sorted->data, sorted->len);
  g_byte_array_set_size(sorted, 0);
}

char *sorter_reserve(struct sorter *sorter) {
  if (sorter->size + MAX_RECORD > RUN_SIZE)
    spill(sorter);
  return sorter->records + sorter->size + sizeof(struct sorter_record);
}

void sorter_add(struct sorter *sorter, sorter_key key, const char *end) {
  struct sorter_record *record = (void *)(sorter->records + sorter->size);
  record->key = key;
  record->size = (uint16_t)(end - record->bytes);
  sorter->entries[sorter->count++] = (struct entry){key, (uint32_t)sorter->size};
  sorter->size += sizeof *record + record->size;
}

void sorter_become_helper(struct sorter *sorter) {
  sorter->is_helper = true;
  sorter->size = sorter->count = 0;
}

void sorter_pack(struct sorter *sorter, GByteArray *out) {
  spill(sorter);
  g_byte_array_append(out, sorter->sorted->data, sorter->sorted->len);
  g_byte_array_set_size(sorter->sorted, 0);
}

void sorter_unpack(struct sorter *sorter, const uint8_t *data, size_t size) {
  if (sorter->count)
    spill(sorter);
  for (size_t run_size, at = 0; at < size; at += sizeof run_size + run_size) {
    memcpy(&run_size, data + at, sizeof run_size);
    add_run(sorter, data + at + sizeof run_size, run_size);
  }
}

const struct sorter_record *sorter_next(struct sorter *sorter) {
  if (!sorter->is_reading)
    (sorter->has_runs ? spill : sort_entries)(sorter);
  sorter->is_reading = true;
  if (sorter->has_runs)
    return sorter_runs_next(sorter->runs);
  return sorter->next_entry < sorter->count && !*sorter->error ? record_at(sorter, sorter->next_entry++)
                                                               : NULL;
}
