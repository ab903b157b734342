// Records on their way into lanes. With many threads, a lane has left the cache before its next record comes,
// so they are stored in batches, whose lanes can be fetched ahead.
#ifndef PARTRACE_VIEWER_BACKLOG_H
#define PARTRACE_VIEWER_BACKLOG_H

#include "viewer-export/viewer/index/index.h"

enum { BACKLOG_SIZE = 256 };

struct backlog {
  struct index *index;
  size_t count;
  struct backlog_entry {
    struct lane *lane;
    struct record record;
  } entries[BACKLOG_SIZE];
};

// Also adds the records' times to their labels.
void backlog_flush(struct backlog *backlog);

static inline void backlog_add(struct backlog *backlog, struct lane *lane, const struct record *record) {
  backlog->entries[backlog->count++] = (struct backlog_entry){lane, *record};
  if (backlog->count == BACKLOG_SIZE)
    backlog_flush(backlog);
}

// A state starts no earlier than the last one of its lane ends.
static inline void backlog_fit(const struct lane *lane, struct record *record) {
  if (lane->series.kind == SERIES_LINKS)
    return;
  record->begin = MAX(record->begin, lane->filled);
  record->end = MAX(record->end, record->begin + 1);
}

#endif
