#include "viewer-export/import/staging.h"

#include "runtime/log/format.h"
#include "viewer-export/model/progress.h"

#include <stdio.h>
#include <string.h>

enum { PROGRESS_STEP = 1 << 16 };

// Texts are stored once, so their addresses identify them.
static guint hash_name(const void *key) {
  const struct import_name *name = key;
  return (g_direct_hash(name->text) * 8191 + g_direct_hash(name->file)) * 8191 +
         g_direct_hash(name->category) + name->line;
}

static gboolean names_are_equal(const void *left, const void *right) {
  const struct import_name *a = left;
  const struct import_name *b = right;
  return a->kind == b->kind && a->role == b->role && a->line == b->line && a->text == b->text &&
         a->category == b->category && a->unit == b->unit && a->file == b->file;
}

static int compare_ids(const void *left, const void *right, void *unused G_GNUC_UNUSED) {
  return (left > right) - (left < right);
}

static void free_communicator(void *data) {
  struct import_communicator *communicator = data;
  g_ptr_array_unref(communicator->members);
  g_hash_table_unref(communicator->instances);
  g_ptr_array_unref(communicator->roots);
  g_free(communicator);
}

static void free_process(void *data) {
  struct import_process *process = data;
  g_clear_pointer(&process->communicators, g_ptr_array_unref);
  g_free(process);
}

struct staging *staging_new(const char *source, const char *folder, GError **error) {
  struct staging staging = {
      source,
      error,
      .creator = "",
      .processes = g_ptr_array_new_with_free_func(free_process),
      .threads = g_ptr_array_new_with_free_func(g_free),
      .communicators = g_tree_new_full(compare_ids, NULL, NULL, free_communicator),
      .first_time = INT64_MAX,
      .items = sorter_new(folder, error),
      .texts = g_string_chunk_new(LOG_MAX_BYTES),
      .names = g_hash_table_new_full(hash_name, names_are_equal, g_free, NULL),
      .omissions = g_tree_new((GCompareFunc)g_strcmp0),
      .allocations = g_ptr_array_new_with_free_func(g_free),
  };
  return g_memdup2(&staging, sizeof staging);
}

void staging_free(struct staging *staging) {
  g_ptr_array_unref(staging->processes);
  g_ptr_array_unref(staging->threads);
  g_tree_unref(staging->communicators);
  sorter_free(staging->items);
  g_string_chunk_free(staging->texts);
  g_hash_table_unref(staging->names);
  g_clear_pointer(&staging->channels, g_hash_table_unref);
  g_tree_unref(staging->omissions);
  g_ptr_array_unref(staging->allocations);
  g_free(staging);
}

const char *staging_text(struct staging *staging, const char *text) {
  static const char empty[] = "";
  return text && *text ? g_string_chunk_insert_const(staging->texts, text) : empty;
}

void *staging_allocate(struct staging *staging, size_t size) {
  void *memory = g_malloc0(size);
  g_ptr_array_add(staging->allocations, memory);
  return memory;
}

struct import_name *staging_name(struct staging *staging, struct import_name name) {
  name.text = staging_text(staging, name.text);
  name.category = staging_text(staging, name.category);
  name.unit = staging_text(staging, name.unit);
  name.file = staging_text(staging, name.file);
  struct import_name *known = g_hash_table_lookup(staging->names, &name);
  if (!known)
    g_hash_table_add(staging->names, known = g_memdup2(&name, sizeof name));
  return known;
}

struct import_name *staging_label(struct staging *staging, const char *text, const char *category) {
  return staging_name(staging, (struct import_name){NAME_LABEL, .text = text, .category = category});
}

struct import_name *staging_site(struct staging *staging, const char *file, uint32_t line,
                                 const char *function) {
  if (!(file && *file) && !(function && *function))
    return NULL;
  return staging_name(staging, (struct import_name){NAME_SITE, .line = line, .text = function, .file = file});
}

// Views add "rank 2: " and "thread 3: " themselves.
static const char *keep_own_part(struct staging *staging, const char *name) {
  static const char *const patterns[] = {"rank %*u thread %*u%n", "rank %*u%n",   "rank-%*u%n",
                                         "MPI Rank %*u%n",        "thread %*u%n", "THREAD %*u.%*u.%*u%n",
                                         "TASK %*u.%*u%n"};
  for (size_t i = 0; name && i < G_N_ELEMENTS(patterns); i++) {
    int length = 0;
    (void)sscanf(name, patterns[i], &length); // NOLINT(cert-err34-c): it converts nothing
    if (length && (!name[length] || g_str_has_prefix(name + length, ": ")))
      return staging_text(staging, name[length] ? name + length + 2 : "");
  }
  return staging_text(staging, name);
}

struct import_process *staging_add_process(struct staging *staging, const char *name, const char *host) {
  struct import_process *process = g_new(struct import_process, 1);
  *process = (struct import_process){staging->processes->len, keep_own_part(staging, name),
                                     staging_text(staging, host), .communicators = g_ptr_array_new()};
  g_ptr_array_add(staging->processes, process);
  return process;
}

struct import_thread *staging_add_thread(struct staging *staging, struct import_process *process,
                                         const char *name) {
  struct import_thread *thread = g_new(struct import_thread, 1);
  *thread = (struct import_thread){process, process->thread_count++, staging->threads->len + 1,
                                   .name = keep_own_part(staging, name)};
  g_ptr_array_add(staging->threads, thread);
  if (!process->first_thread)
    process->first_thread = thread;
  return thread;
}

struct import_communicator *staging_communicator(struct staging *staging, uint64_t id) {
  struct import_communicator *communicator = g_tree_lookup(staging->communicators, GSIZE_TO_POINTER(id));
  if (!communicator) {
    communicator = g_new(struct import_communicator, 1);
    *communicator = (struct import_communicator){
        id, g_ptr_array_new(), .instances = g_hash_table_new(NULL, NULL), .roots = g_ptr_array_new()};
    g_tree_insert(staging->communicators, GSIZE_TO_POINTER(id), communicator);
  }
  return communicator;
}

// Our exports work these out again.
static bool is_derived(const struct import_item *item) {
  const struct import_name *name = item->kind == ITEM_COUNTER ? item->name : item->track;
  return name &&
         (g_str_equal(name->text, "critical path") || (!item->track && g_str_equal(name->text, "threads")));
}

void staging_add(struct staging *staging, struct import_point point, struct import_item item) {
  if (staging->is_ours && is_derived(&item))
    return;
  struct import_thread *thread = point.thread;
  if (thread && !thread->has_items) {
    thread->has_items = true;
    thread->process->unwritten_threads++;
  }
  staging->added_items++;
  staging->first_time = MIN(staging->first_time, point.time);
  sorter_add(staging->items,
             (sorter_key)(thread ? thread->serial : 0) << 96 |
                 (sorter_key)(uint64_t)(point.time + IMPORT_MAX_TIME) << 32 | point.order,
             mempcpy(sorter_reserve(staging->items), &item, sizeof item));
}

bool staging_next(struct staging *staging, struct import_point *point, struct import_item *item) {
  const struct sorter_record *record = sorter_next(staging->items);
  if (!record)
    return false;
  if (++staging->given_items % PROGRESS_STEP == 0)
    progress_show("writing", staging->given_items, staging->added_items);
  uint32_t serial = (uint32_t)(record->key >> 96);
  *point =
      (struct import_point){serial ? staging->threads->pdata[serial - 1] : NULL,
                            (int64_t)(uint64_t)(record->key >> 32) - IMPORT_MAX_TIME, (uint32_t)record->key};
  memcpy(item, record->bytes, sizeof *item);
  return true;
}

void staging_omit(struct staging *staging, const char *what) {
  size_t count = GPOINTER_TO_SIZE(g_tree_lookup(staging->omissions, what));
  g_tree_insert(staging->omissions, (void *)what, GSIZE_TO_POINTER(count + 1));
}

void staging_list_omissions(const struct staging *staging, GPtrArray *warnings) {
  for (GTreeNode *node = g_tree_node_first(staging->omissions); node; node = g_tree_node_next(node))
    g_ptr_array_add(warnings, g_strdup_printf("left out %s: %zu", (const char *)g_tree_node_key(node),
                                              GPOINTER_TO_SIZE(g_tree_node_value(node))));
}
