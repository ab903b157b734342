// A growing sequence of records, with summaries at every level of detail.
//
// Leaves hold the records. Each four nodes get a parent, which holds their digest. A walk takes the highest
// nodes that are fine enough, so it reads a few records for each pixel, however many events lie behind them.
#ifndef PARTRACE_VIEWER_SERIES_H
#define PARTRACE_VIEWER_SERIES_H

#include "viewer-export/viewer/index/blocks.h"
#include "viewer-export/viewer/index/catalog.h"
#include "viewer-export/viewer/index/record.h"

enum { SERIES_LEAF_RECORDS = 256, SERIES_FANOUT = 4 };

// States and values come in order of time and do not overlap. Links may do neither, and have no digests.
enum series_kind { SERIES_STATES, SERIES_VALUES, SERIES_LINKS };

struct series_node {
  uint64_t begin;
  uint64_t end;
  uint64_t scale;  // no digest in it is longer; 0 for a leaf, UINT64_MAX for a parent of links
  uint64_t labels; // see record_label_bit
  uint64_t count;  // of the records in its leaves
  uint64_t offset;
  uint64_t size;
};

// What the series of one index share.
struct series_home {
  struct blocks *blocks;
  const struct catalog *catalog;
  GByteArray *packed; // these two are scratch space
  GArray *records;
};

struct series {
  struct series_node tail; // the leaf that is being filled
  struct record_base base;
  uint8_t *tail_bytes;
  uint32_t tail_room;
  enum series_kind kind;
  GArray *open;      // of struct record: the provisional end of a running job's series; may be null
  GPtrArray *levels; // of GArray of struct series_node, the leaves first; null until there is one
};

void series_append(struct series *series, struct series_home *home, const struct record *record);
void series_append_open(struct series *series, const struct record *record);
// Writes the last leaf.
void series_seal(struct series *series, struct series_home *home);
void series_clear(struct series *series);

static inline bool series_is_empty(const struct series *series) {
  return !series->levels && !series->tail.count && !(series->open && series->open->len);
}

enum series_verdict { SERIES_SKIP, SERIES_TAKE, SERIES_DESCEND };

struct series_walk {
  uint64_t from; // records that touch these times, both included
  uint64_t to;
  uint64_t tolerance; // the longest digest that will do; 0 for none
  bool is_backward;
  void *context;
  // May be null, which always takes. A node that is too coarse is descended anyway, and a leaf taken.
  enum series_verdict (*judge)(void *context, const struct series_node *node);
  // Gets runs of records, each in order of time. Returns whether to go on.
  bool (*take)(void *context, const struct record *records, size_t count);
};

void series_walk(const struct series *series, struct series_home *home, const struct series_walk *walk);
// The state or value that holds at `time`, or else the nearest one within `reach`.
bool series_find(const struct series *series, struct series_home *home, uint64_t time, uint64_t reach,
                 struct record *found);

#endif
