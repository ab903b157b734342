// Collects items in any order, and sorts them by thread and time in a fixed amount of memory.
#ifndef PARTRACE_IMPORT_STAGING_H
#define PARTRACE_IMPORT_STAGING_H

#include "viewer-export/export/sorter.h"
#include "viewer-export/import/items.h"

struct staging {
  const char *source;
  GError **error;
  // The reader sets these.
  const char *format;
  const char *creator;
  bool is_ours; // partrace exported it
  uint64_t wall_time;

  uint32_t rank_count; // once the reading has ended
  GPtrArray *processes;
  GPtrArray *threads; // by serial, less 1
  GTree *communicators;
  uint64_t messages;
  uint64_t added_items;
  uint64_t given_items;
  int64_t first_time;
  struct sorter *items;
  GStringChunk *texts;
  GHashTable *names;
  GHashTable *channels;
  uint64_t last_key;
  GTree *omissions; // counts by text
  GPtrArray *allocations;
};

struct staging *staging_new(const char *source, const char *folder, GError **error);
void staging_free(struct staging *staging);

// All that these return lasts as long as the staging.
const char *staging_text(struct staging *staging, const char *text);
void *staging_allocate(struct staging *staging, size_t size);
// Null texts stand for empty ones.
struct import_name *staging_name(struct staging *staging, struct import_name name);
struct import_name *staging_label(struct staging *staging, const char *text, const char *category);
// Null if nothing is known.
struct import_name *staging_site(struct staging *staging, const char *file, uint32_t line,
                                 const char *function);
// Its rank is its number in order of creation. A name that only repeats a rank or thread number is dropped.
struct import_process *staging_add_process(struct staging *staging, const char *name, const char *host);
struct import_thread *staging_add_thread(struct staging *staging, struct import_process *process,
                                         const char *name);
struct import_communicator *staging_communicator(struct staging *staging, uint64_t id);

void staging_add(struct staging *staging, struct import_point point, struct import_item item);
// Returns false at the end.
bool staging_next(struct staging *staging, struct import_point *point, struct import_item *item);

// Counts something that the trace will lack, like "links without an end". The text must be a constant.
void staging_omit(struct staging *staging, const char *what);
void staging_list_omissions(const struct staging *staging, GPtrArray *warnings);

#endif
