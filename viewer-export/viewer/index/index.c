#include "viewer-export/viewer/index/index.h"

static guint hash_lane_key(const void *untyped) {
  const struct lane_key *key = untyped;
  uint64_t owner = (uint64_t)key->rank << 32 ^ (uint32_t)key->thread;
  uint64_t place = (uintptr_t)key->title + key->depth * LANE_KIND_COUNT + key->kind;
  return (guint)((owner * 0xff51afd7ed558ccdU + place) * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean is_same_lane_key(const void *first, const void *second) {
  const struct lane_key *a = first;
  const struct lane_key *b = second;
  return a->kind == b->kind && a->depth == b->depth && a->rank == b->rank && a->thread == b->thread &&
         a->title == b->title;
}

static guint hash_title(const void *title) { return g_str_hash(((const struct trace_label *)title)->name); }

static gboolean is_same_title(const void *first, const void *second) {
  const struct trace_label *a = first;
  const struct trace_label *b = second;
  return g_str_equal(a->name, b->name) && g_str_equal(a->category, b->category) &&
         g_str_equal(a->unit, b->unit);
}

static void free_lane(void *lane) {
  series_clear(&((struct lane *)lane)->series);
  g_free(lane);
}

static void clear_thread(void *thread) { g_ptr_array_unref(((struct index_thread *)thread)->lanes); }

struct index *index_new(const struct trace *trace, struct blocks *blocks) {
  struct catalog *catalog = catalog_new(trace);
  struct index index = {
      trace,
      catalog,
      {blocks, catalog, g_byte_array_new(), g_array_new(false, false, sizeof(struct record))},
      .threads = g_array_new(false, false, sizeof(struct index_thread)),
      .lanes = g_ptr_array_new_with_free_func(free_lane),
      .lanes_by_key = g_hash_table_new(hash_lane_key, is_same_lane_key),
      .texts = g_ptr_array_new(),
      .text_numbers = g_hash_table_new(g_str_hash, g_str_equal),
      .notices = g_array_new(false, false, sizeof(struct index_notice)),
      .strings = g_string_chunk_new(4096),
      .titles = g_hash_table_new_full(hash_title, is_same_title, g_free, NULL),
  };
  g_array_set_clear_func(index.threads, clear_thread);
  g_ptr_array_add(index.texts, (char *)"");
  return g_memdup2(&index, sizeof index);
}

void index_free(struct index *index) {
  blocks_close(index->home.blocks);
  g_byte_array_unref(index->home.packed);
  g_array_unref(index->home.records);
  catalog_free(index->catalog);
  g_array_unref(index->threads);
  g_hash_table_unref(index->lanes_by_key);
  g_ptr_array_unref(index->lanes);
  g_ptr_array_unref(index->texts);
  g_hash_table_unref(index->text_numbers);
  g_array_unref(index->notices);
  g_hash_table_unref(index->titles);
  g_string_chunk_free(index->strings);
  g_free(index);
}

void index_add_thread(struct index *index, const struct trace_thread *recorded) {
  struct index_thread thread = {recorded, recorded->first_time, recorded->last_time,
                                .lanes = g_ptr_array_new()};
  g_array_append_val(index->threads, thread);
}

struct lane *index_obtain_lane(struct index *index, struct lane_key key) {
  struct lane *lane = g_hash_table_lookup(index->lanes_by_key, &key);
  if (lane)
    return lane;
  enum series_kind kind = key.kind == LANE_counter ? SERIES_VALUES
                          : key.kind == LANE_links ? SERIES_LINKS
                                                   : SERIES_STATES;
  lane = g_new(struct lane, 1);
  *lane = (struct lane){{.kind = kind}, .key = key, .id = index->lanes->len};
  g_ptr_array_add(index->lanes, lane);
  g_hash_table_insert(index->lanes_by_key, &lane->key, lane);
  if (key.thread == INDEX_NO_THREAD)
    return lane;
  struct index_thread *thread = index_thread_at(index, (size_t)key.thread);
  g_ptr_array_add(thread->lanes, lane);
  if (key.kind == LANE_activity)
    thread->activity = lane;
  if (key.kind == LANE_links)
    thread->links = lane;
  return lane;
}

const struct lane *index_main_lane(const struct index *index, const struct index_thread *thread) {
  for (guint i = 0; index->trace->imported && !thread->activity && i < thread->lanes->len; i++) {
    const struct lane *lane = thread->lanes->pdata[i];
    if (lane->key.kind == LANE_aside && !lane->key.depth &&
        !g_str_equal(lane->key.title->category, "critical-path"))
      return lane;
  }
  return thread->activity;
}

const char *index_keep_string(struct index *index, const char *text) {
  return g_string_chunk_insert_const(index->strings, text);
}

const struct trace_label *index_keep_title(struct index *index, const struct trace_label *title) {
  struct trace_label *kept = g_hash_table_lookup(index->titles, title);
  if (kept)
    return kept;
  kept = g_new(struct trace_label, 1);
  *kept =
      (struct trace_label){index_keep_string(index, title->name), index_keep_string(index, title->category),
                           index_keep_string(index, title->unit), 0};
  g_hash_table_add(index->titles, kept);
  return kept;
}
