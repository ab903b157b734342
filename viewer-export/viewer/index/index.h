// All that the viewer draws, as lanes: series of records that belong to a thread or a process.
#ifndef PARTRACE_VIEWER_INDEX_H
#define PARTRACE_VIEWER_INDEX_H

#include "viewer-export/viewer/index/series.h"

// activity  the innermost call or stall; between them the thread runs. In an imported trace, also its regions
// nested    functions, constructs and regions of one depth
// aside     one depth of a named track
// hold      one of the locks that the thread holds at a time
// marks     instants
// links     the arrows that end in the thread
// counter   one counter's values
#define LANE_KINDS(KIND)                                                                                     \
  KIND(activity) KIND(nested) KIND(aside) KIND(hold) KIND(marks) KIND(links) KIND(counter)

enum lane_kind {
#define KIND(name) LANE_##name,
  LANE_KINDS(KIND)
#undef KIND
      LANE_KIND_COUNT
};

enum { INDEX_NO_THREAD = -1, INDEX_MAX_DEPTH = 64, INDEX_MAX_TEXTS = 100000, INDEX_MAX_NOTICES = 200 };

struct lane_key {
  enum lane_kind kind;
  uint32_t depth;
  uint32_t rank;
  int32_t thread;
  const struct trace_label *title; // of an aside, a counter or marks; may be null
};

struct lane {
  struct series series;
  uint64_t filled; // the end of its last state
  uint32_t id;
  struct lane_key key;
  double least; // of a counter
  double most;
};

struct index_thread {
  const struct trace_thread *recorded;
  uint64_t begin;
  uint64_t end;
  bool is_unfinished;
  GPtrArray *lanes;
  struct lane *activity; // these are among them, or null
  struct lane *links;
};

struct index_notice {
  const char *text;
  const struct trace_site *site;
  uint32_t rank;
  uint64_t time;
  bool is_untimed; // it says that the site's function is no longer timed
};

struct index {
  const struct trace *trace;
  struct catalog *catalog;
  struct series_home home;
  GArray *threads; // of struct index_thread, as a model orders them; a running job's as they start
  GPtrArray *lanes;
  GHashTable *lanes_by_key;
  GPtrArray *texts; // of marks and regions, from 1
  GHashTable *text_numbers;
  GArray *notices; // of struct index_notice
  GStringChunk *strings;
  GHashTable *titles;   // a set of struct trace_label
  const char *standing; // how the job's threads stand at its end, as JSON; may be null
};

// Takes the blocks over.
struct index *index_new(const struct trace *trace, struct blocks *blocks);
void index_free(struct index *index);

static inline struct index_thread *index_thread_at(const struct index *index, size_t number) {
  return &g_array_index(index->threads, struct index_thread, number);
}

void index_add_thread(struct index *index, const struct trace_thread *recorded);
// Makes it if there is none.
struct lane *index_obtain_lane(struct index *index, struct lane_key key);
// The lane that stands for the thread in its own row and its group's; null if it only ever ran.
const struct lane *index_main_lane(const struct index *index, const struct index_thread *thread);
// These copy. Equal arguments give the same pointer.
const char *index_keep_string(struct index *index, const char *text);
const struct trace_label *index_keep_title(struct index *index, const struct trace_label *title);

// A record's `object`, for a point-to-point call. A peer of -1 is any or none.
static inline uint64_t index_pack_peer(int64_t peer, int64_t tag) {
  return (uint64_t)(uint32_t)(tag + 1) << 24 | (uint64_t)(MAX(peer, -1) + 1) % (1 << 24);
}
static inline int64_t index_peer_of(uint64_t object) { return (int64_t)(object % (1 << 24)) - 1; }
static inline int64_t index_tag_of(uint64_t object) { return (int64_t)(object >> 24) - 1; }

// The `object` of a region or a mark numbers its text. A mark with a value has that in `bytes`.
static inline uint64_t index_pack_text(uint32_t text, bool has_value) {
  return (uint64_t)text << 1 | has_value;
}
static inline bool index_has_value(uint64_t object) { return object & 1; }
static inline const char *index_text_of(const struct index *index, uint64_t object) {
  return index->texts->pdata[object >> 1 < index->texts->len ? object >> 1 : 0];
}

#endif
