#include "viewer-export/viewer/index/backlog.h"

enum { LINE = 64, LANES_AHEAD = 12, BYTES_AHEAD = 6 };

static void store(struct index *index, struct lane *lane, struct record *record) {
  backlog_fit(lane, record);
  series_append(&lane->series, &index->home, record);
  lane->filled = record->end;
  struct label *label = index->catalog->labels->pdata[record->label];
  uint64_t length = record->end - record->begin;
  label->time += length;
  if (length > label->longest) {
    label->longest = length;
    label->longest_begin = record->begin;
    label->longest_lane = lane->id;
  }
}

void backlog_flush(struct backlog *backlog) {
  struct backlog_entry *entries = backlog->entries;
  for (size_t i = 0; i < backlog->count; i++) {
    const char *far = (const char *)entries[MIN(i + LANES_AHEAD, backlog->count - 1)].lane;
    for (size_t offset = 0; offset < offsetof(struct lane, key) + LINE; offset += LINE)
      __builtin_prefetch(far + offset, 1);
    const struct series *near = &entries[MIN(i + BYTES_AHEAD, backlog->count - 1)].lane->series;
    if (near->tail_bytes)
      __builtin_prefetch(near->tail_bytes + near->tail.size + RECORD_MIN_SIZE, 1);
    store(backlog->index, entries[i].lane, &entries[i].record);
  }
  backlog->count = 0;
}
