// A run has a read buffer only from its first record to its last, and most formats' runs barely overlap.
#include "viewer-export/export/sorter_runs.h"

#include "viewer-export/model/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
  MAX_RECORD = sizeof(struct sorter_record) + SORTER_MAX_RECORD,
  READ_MEMORY = 128 << 20,
  MIN_READ_SIZE = 2 * MAX_RECORD,
  MAX_READ_SIZE = 128 << 10,
};

struct run {
  off_t offset; // of what is still in the file
  off_t end;
  char *buffer;
  char *next; // the current record
  char *filled;
};

struct head {
  sorter_key key; // of the run's current record
  size_t run;
};

struct sorter_runs {
  char *folder;
  GError **error;
  int file; // -1 until the first run
  off_t size;
  off_t read;
  GArray *runs;  // of struct run
  GArray *heads; // of struct head: a heap, once reading has started
  bool is_reading;
};

static bool fail(const struct sorter_runs *runs) {
  int cause = errno;
  if (!*runs->error)
    g_set_error(runs->error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "cannot use a temporary file in %s: %s", runs->folder, g_strerror(cause));
  return false;
}

struct sorter_runs *sorter_runs_new(const char *folder, GError **error) {
  struct sorter_runs *runs = g_new(struct sorter_runs, 1);
  *runs =
      (struct sorter_runs){g_strdup(folder), error, -1, .runs = g_array_new(false, false, sizeof(struct run)),
                           .heads = g_array_new(false, false, sizeof(struct head))};
  return runs;
}

void sorter_runs_free(struct sorter_runs *runs) {
  if (runs->is_reading)
    progress_end();
  if (runs->file >= 0)
    close(runs->file);
  for (guint i = 0; i < runs->runs->len; i++)
    g_free(g_array_index(runs->runs, struct run, i).buffer);
  g_array_unref(runs->runs);
  g_array_unref(runs->heads);
  g_free(runs->folder);
  g_free(runs);
}

static bool open_nameless_file(struct sorter_runs *runs) {
  g_autofree char *path = g_build_filename(runs->folder, "partrace-sort-XXXXXX", NULL);
  runs->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
  return (runs->file >= 0 && unlink(path) == 0) || fail(runs);
}

void sorter_runs_add(struct sorter_runs *runs, const uint8_t *records, size_t size) {
  if (!size || *runs->error || (runs->file < 0 && !open_nameless_file(runs)))
    return;
  struct head head = {((const struct sorter_record *)records)->key, runs->runs->len};
  struct run run = {runs->size, .end = runs->size + (off_t)size};
  g_array_append_val(runs->heads, head);
  g_array_append_val(runs->runs, run);
  runs->size = run.end;
  for (ssize_t written = 0; size; records += written, size -= (size_t)written)
    if ((written = TEMP_FAILURE_RETRY(write(runs->file, records, size))) < 0) {
      fail(runs);
      return;
    }
}

// Makes `next` a whole record. Returns false at the run's end.
static bool refill(struct sorter_runs *runs, struct run *run) {
  size_t left = (size_t)(run->filled - run->next);
  if (left >= MAX_RECORD || run->offset == run->end)
    return left > 0;
  size_t room = CLAMP(READ_MEMORY / runs->runs->len, MIN_READ_SIZE, MAX_READ_SIZE);
  if (run->buffer)
    memmove(run->buffer, run->next, left);
  else
    run->buffer = g_malloc(room);
  size_t wanted = MIN(room - left, (size_t)(run->end - run->offset));
  errno = EIO;
  if (pread(runs->file, run->buffer + left, wanted, run->offset) != (ssize_t)wanted)
    return fail(runs);
  run->offset += (off_t)wanted;
  run->next = run->buffer;
  run->filled = run->buffer + left + wanted;
  progress_show("writing", (uint64_t)(runs->read += (off_t)wanted), (uint64_t)runs->size);
  return true;
}

static bool precedes(const struct head *a, const struct head *b) {
  return a->key != b->key ? a->key < b->key : a->run < b->run;
}

static int compare_heads(const void *a, const void *b) { return precedes(b, a) - precedes(a, b); }

static void replace_first(GArray *heap, struct head moving) {
  struct head *heads = (void *)heap->data;
  size_t place = 0;
  for (size_t child; (child = 2 * place + 1) < heap->len; place = child) {
    child += child + 1 < heap->len && precedes(&heads[child + 1], &heads[child]);
    if (!precedes(&heads[child], &moving))
      break;
    heads[place] = heads[child];
  }
  heads[place] = moving;
}

static struct run *first_run(const struct sorter_runs *runs) {
  return &g_array_index(runs->runs, struct run, g_array_index(runs->heads, struct head, 0).run);
}

static void step(struct sorter_runs *runs) {
  GArray *heads = runs->heads;
  struct run *run = first_run(runs);
  run->next += sizeof(struct sorter_record) + ((const struct sorter_record *)run->next)->size;
  if (refill(runs, run)) {
    replace_first(heads, (struct head){((const struct sorter_record *)run->next)->key,
                                       g_array_index(heads, struct head, 0).run});
    return;
  }
  g_clear_pointer(&run->buffer, g_free);
  struct head last = g_array_index(heads, struct head, heads->len - 1);
  replace_first(g_array_set_size(heads, heads->len - 1), last);
}

const struct sorter_record *sorter_runs_next(struct sorter_runs *runs) {
  if (!runs->is_reading)
    g_array_sort(runs->heads, compare_heads);
  else if (runs->heads->len && !*runs->error)
    step(runs);
  runs->is_reading = true;
  if (!runs->heads->len || *runs->error)
    return NULL;
  struct run *run = first_run(runs);
  return run->buffer || refill(runs, run) ? (void *)run->next : NULL;
}
