// An external merge sort. Sorted runs go to one file, and share the memory as read buffers for the merge.
#include "viewer-export/export/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { RUN_SIZE = 8 << 20, MIN_READ_SIZE = 4 * SORTER_MAX_LINE };

// The same in memory and in the file.
struct __attribute__((packed)) record {
  uint64_t key;
  uint16_t size;
  char line[];
};

enum { MAX_RECORD = sizeof(struct record) + SORTER_MAX_LINE };

struct entry {
  uint64_t key;
  const struct record *record;
};

struct run {
  off_t offset; // of what is still in the file
  off_t end;
  char *buffer;
  char *next; // the current record
  char *filled;
};

struct sorter {
  char *folder;
  GError **error;
  char *records;
  size_t size;
  GArray *entries; // of struct entry
  GArray *runs;    // of struct run
  FILE *file;      // null until the first run
  off_t file_size;
};

static void fail(const struct sorter *sorter) {
  int cause = errno;
  if (!*sorter->error)
    g_set_error(sorter->error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "cannot use a temporary file in %s: %s", sorter->folder, g_strerror(cause));
}

struct sorter *sorter_new(const char *folder, GError **error) {
  struct sorter *sorter = g_new(struct sorter, 1);
  *sorter = (struct sorter){g_strdup(folder), error, g_malloc(RUN_SIZE),
                            .entries = g_array_new(false, false, sizeof(struct entry)),
                            .runs = g_array_new(false, false, sizeof(struct run))};
  return sorter;
}

static int compare_entries(const void *first, const void *second) {
  const struct entry *a = first;
  const struct entry *b = second;
  return (a->key > b->key) - (a->key < b->key);
}

static FILE *open_nameless_file(const char *folder) {
  g_autofree char *path = g_build_filename(folder, "partrace-sort-XXXXXX", NULL);
  int descriptor = g_mkstemp(path);
  if (descriptor < 0)
    return NULL;
  unlink(path);
  return fdopen(descriptor, "w+");
}

static void spill(struct sorter *sorter) {
  if (!sorter->file && !*sorter->error && !(sorter->file = open_nameless_file(sorter->folder)))
    fail(sorter);
  if (sorter->file && !*sorter->error) {
    g_array_sort(sorter->entries, compare_entries); // stable
    for (guint i = 0; i < sorter->entries->len; i++) {
      const struct record *record = g_array_index(sorter->entries, struct entry, i).record;
      fwrite_unlocked(record, 1, sizeof *record + record->size, sorter->file);
    }
    if (fflush(sorter->file) != 0 || ferror(sorter->file))
      fail(sorter);
    struct run run = {sorter->file_size, .end = sorter->file_size + (off_t)sorter->size};
    g_array_append_val(sorter->runs, run);
    sorter->file_size = run.end;
  }
  sorter->size = 0;
  g_array_set_size(sorter->entries, 0);
}

char *sorter_reserve(struct sorter *sorter) {
  if (sorter->size + MAX_RECORD > RUN_SIZE)
    spill(sorter);
  return sorter->records + sorter->size + sizeof(struct record);
}

void sorter_add(struct sorter *sorter, uint64_t key, const char *end) {
  struct record *record = (void *)(sorter->records + sorter->size);
  record->key = key;
  record->size = (uint16_t)(end - record->line);
  sorter->size += sizeof *record + record->size;
  struct entry entry = {key, record};
  g_array_append_val(sorter->entries, entry);
}

// Makes `next` a whole record. Returns false at the run's end.
static bool refill(const struct sorter *sorter, struct run *run, size_t capacity) {
  size_t left = (size_t)(run->filled - run->next);
  if (left >= MAX_RECORD || run->offset == run->end)
    return left > 0;
  memmove(run->buffer, run->next, left);
  size_t wanted = MIN(capacity - left, (size_t)(run->end - run->offset));
  errno = EIO;
  if (pread(fileno(sorter->file), run->buffer + left, wanted, run->offset) != (ssize_t)wanted) {
    fail(sorter);
    return false;
  }
  run->offset += (off_t)wanted;
  run->next = run->buffer;
  run->filled = run->buffer + left + wanted;
  return true;
}

// Runs lie in the file in the order in which they were made, so their offsets break ties.
static int compare_runs(const void *first, const void *second) {
  const struct run *a = first;
  const struct run *b = second;
  uint64_t a_key = ((const struct record *)a->next)->key;
  uint64_t b_key = ((const struct record *)b->next)->key;
  if (a_key != b_key)
    return a_key < b_key ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

// Runs barely overlap, so the first one usually goes on for long.
static void merge(struct sorter *sorter, struct output *output) {
  size_t capacity = MAX(RUN_SIZE / sorter->runs->len, MIN_READ_SIZE);
  sorter->records = g_realloc(sorter->records, capacity * sorter->runs->len);
  GTree *waiting = g_tree_new(compare_runs);
  for (guint i = 0; i < sorter->runs->len; i++) {
    struct run *run = &g_array_index(sorter->runs, struct run, i);
    run->buffer = run->next = run->filled = sorter->records + i * capacity;
    if (refill(sorter, run, capacity))
      g_tree_insert(waiting, run, run);
  }
  while (g_tree_nnodes(waiting) && !*sorter->error) {
    struct run *run = g_tree_node_key(g_tree_node_first(waiting));
    g_tree_remove(waiting, run);
    const struct run *rival = g_tree_nnodes(waiting) ? g_tree_node_key(g_tree_node_first(waiting)) : NULL;
    bool has_more;
    do {
      const struct record *record = (void *)run->next;
      output_bytes(output, record->line, record->size);
      run->next += sizeof *record + record->size;
      has_more = refill(sorter, run, capacity);
    } while (has_more && (!rival || compare_runs(run, rival) < 0));
    if (has_more)
      g_tree_insert(waiting, run, run);
  }
  g_tree_unref(waiting);
}

void sorter_finish(struct sorter *sorter, struct output *output) {
  if (sorter->file) {
    spill(sorter);
    if (!*sorter->error)
      merge(sorter, output);
    fclose(sorter->file);
  } else {
    g_array_sort(sorter->entries, compare_entries);
    for (guint i = 0; i < sorter->entries->len; i++) {
      const struct record *record = g_array_index(sorter->entries, struct entry, i).record;
      output_bytes(output, record->line, record->size);
    }
  }
  g_array_unref(sorter->entries);
  g_array_unref(sorter->runs);
  g_free(sorter->records);
  g_free(sorter->folder);
  g_free(sorter);
}
