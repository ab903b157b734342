// What the reader's files share and its users do not see.
#ifndef PARTRACE_TRACE_STORE_H
#define PARTRACE_TRACE_STORE_H

#include "viewer-export/trace/cursor.h"

#include <zstd.h>

// Mapped, since a running process replaces it.
struct tail_file {
  const char *path;
  GBytes *contents; // null if there is no such file
};

// A frame of the log or the tail, or a slot of the live file.
struct frame_reference {
  uint64_t offset;
  uint8_t *slot_events;         // a copy, since a running process reuses its slots; null for a frame
  const struct tail_file *tail; // that holds the frame; null for the log and for a slot
  uint32_t raw_size;
  uint32_t packed_size;
  uint32_t event_count;
  uint32_t repeated_count; // of its first events, which the frame before it makes needless
};

struct stream_index {
  GArray *frames;       // of struct frame_reference, in order; slots come last
  uint64_t event_count; // of the frames alone, like the next member
  uint64_t last_time;
  uint32_t next_sequence;
};

enum { NATIVE_KINDS = 128 };

struct process_log {
  const char *log_path;
  const char *live_path;
  struct tail_file tails[2];   // the older one first
  GHashTable *streams;         // stream number -> struct stream_index
  GPtrArray *kinds;            // of struct trace_kind *, by recorded number, with gaps
  const uint8_t *native_kinds; // see schema_list_native
  GHashTable *sites;           // recorded number -> struct trace_site
  GHashTable *calls;           // recorded number -> struct trace_call
  GHashTable *labels;          // recorded number -> struct trace_label
  GHashTable *thread_names;    // thread number -> text
  GPtrArray *by_lane;          // the threads, by lane and then by first tick

  // The `process` event's time on both clocks.
  uint64_t start_time;
  uint64_t start_wall_time;
  uint32_t rank_count;
};

struct trace_store {
  GStringChunk *texts;
  GHashTable *distinct_sites;  // a set of struct trace_site
  GHashTable *distinct_labels; // a set of struct trace_label
  GHashTable *call_ids;        // by stored name
  GArray *stamps;              // of timebase.c
  ZSTD_DCtx *decompressor;
};

// Equal texts give the same pointer. A text ends at its first NUL.
const char *store_text(const struct trace *trace, struct bytes text);

// Sets a TRACE_ERROR_CORRUPT and returns false.
bool store_corrupt(GError **error, const char *path, uint64_t offset, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
// Sets a TRACE_ERROR_MISSING from errno and returns false.
bool store_unreadable(GError **error, const char *path);

// Recorded numbers as the keys of a direct hash table.
static inline gpointer store_key(uint64_t number) {
  return GSIZE_TO_POINTER(number); // NOLINT(performance-no-int-to-ptr)
}

#endif
