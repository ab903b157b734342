// An external merge sort. Sorted runs go to one file, and share the memory as read buffers for the merge.
#include "viewer-export/export/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
  RUN_SIZE = 8 << 20,
  MAX_RECORD = sizeof(struct sorter_record) + SORTER_MAX_RECORD,
  MIN_READ_SIZE = 4 * MAX_RECORD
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
  GArray *entries; // of struct sorter_record *
  GArray *runs;    // of struct run
  FILE *file;      // null until the first run
  off_t file_size;

  bool is_reading;
  guint next_entry;        // if nothing went to the file
  size_t read_size;        // of each run's buffer
  GTree *waiting;          // the runs but the current one
  struct run *current;     // gave the last record
  const struct run *rival; // the first that waits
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
                            .entries = g_array_new(false, false, sizeof(struct sorter_record *)),
                            .runs = g_array_new(false, false, sizeof(struct run))};
  return sorter;
}

static int compare_entries(const void *first, const void *second) {
  const struct sorter_record *a = *(const struct sorter_record *const *)first;
  const struct sorter_record *b = *(const struct sorter_record *const *)second;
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
      const struct sorter_record *record = g_array_index(sorter->entries, struct sorter_record *, i);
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
  return sorter->records + sorter->size + sizeof(struct sorter_record);
}

void sorter_add(struct sorter *sorter, sorter_key key, const char *end) {
  struct sorter_record *record = (void *)(sorter->records + sorter->size);
  record->key = key;
  record->size = (uint16_t)(end - record->bytes);
  sorter->size += sizeof *record + record->size;
  g_array_append_val(sorter->entries, record);
}

// Makes `next` a whole record. Returns false at the run's end.
static bool refill(const struct sorter *sorter, struct run *run) {
  size_t left = (size_t)(run->filled - run->next);
  if (left >= MAX_RECORD || run->offset == run->end)
    return left > 0;
  memmove(run->buffer, run->next, left);
  size_t wanted = MIN(sorter->read_size - left, (size_t)(run->end - run->offset));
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
  sorter_key a_key = ((const struct sorter_record *)a->next)->key;
  sorter_key b_key = ((const struct sorter_record *)b->next)->key;
  if (a_key != b_key)
    return a_key < b_key ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

static void start_reading(struct sorter *sorter) {
  sorter->is_reading = true;
  if (!sorter->file) {
    g_array_sort(sorter->entries, compare_entries);
    return;
  }
  spill(sorter);
  if (*sorter->error)
    return;
  sorter->read_size = MAX(RUN_SIZE / sorter->runs->len, MIN_READ_SIZE);
  sorter->records = g_realloc(sorter->records, sorter->read_size * sorter->runs->len);
  sorter->waiting = g_tree_new(compare_runs);
  for (guint i = 0; i < sorter->runs->len; i++) {
    struct run *run = &g_array_index(sorter->runs, struct run, i);
    run->buffer = run->next = run->filled = sorter->records + i * sorter->read_size;
    if (refill(sorter, run))
      g_tree_insert(sorter->waiting, run, run);
  }
}

static struct run *first_waiting(const struct sorter *sorter) {
  GTreeNode *first = g_tree_node_first(sorter->waiting);
  return first ? g_tree_node_key(first) : NULL;
}

// Runs barely overlap, so the current one usually goes on for long.
static const struct sorter_record *next_from_runs(struct sorter *sorter) {
  struct run *run = sorter->current;
  if (run) {
    run->next += sizeof(struct sorter_record) + ((const struct sorter_record *)run->next)->size;
    bool has_more = refill(sorter, run);
    if (has_more && (!sorter->rival || compare_runs(run, sorter->rival) < 0))
      return (void *)run->next;
    if (has_more)
      g_tree_insert(sorter->waiting, run, run);
  }
  run = sorter->current = first_waiting(sorter);
  if (!run)
    return NULL;
  g_tree_remove(sorter->waiting, run);
  sorter->rival = first_waiting(sorter);
  return (void *)run->next;
}

const struct sorter_record *sorter_next(struct sorter *sorter) {
  if (!sorter->is_reading)
    start_reading(sorter);
  if (*sorter->error)
    return NULL;
  if (sorter->file)
    return next_from_runs(sorter);
  return sorter->next_entry < sorter->entries->len
             ? g_array_index(sorter->entries, struct sorter_record *, sorter->next_entry++)
             : NULL;
}

void sorter_free(struct sorter *sorter) {
  if (sorter->file)
    fclose(sorter->file);
  g_clear_pointer(&sorter->waiting, g_tree_unref);
  g_array_unref(sorter->entries);
  g_array_unref(sorter->runs);
  g_free(sorter->records);
  g_free(sorter->folder);
  g_free(sorter);
}
