// A trace may come from anywhere, so every number that is loaded is checked before it indexes anything.
#include "viewer-export/viewer/index/stored.h"

#include "viewer-export/trace/contents.h"
#include "viewer-export/viewer/index/digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT "2"
#define THREAD_TYPE "(tt)"
#define LABEL_TYPE "(ayuuuuutttt)"
#define LANE_TYPE "(uuuibayayayddaa(ttttttt))"
#define NOTICE_TYPE "(ayuutb)"
#define INDEX_TYPE "(sa" THREAD_TYPE "a" LABEL_TYPE "aaya" LANE_TYPE "aaya" NOTICE_TYPE "ay)"

enum { MAX_BLOCK_SIZE = DIGEST_MAX_STRETCHES * CATALOG_MAX_CATEGORIES * RECORD_MAX_SIZE };

static char *draft_path(const struct trace *trace) {
  return g_build_filename(trace->folder, TRACE_VIEW_INDEX_FILE ".draft", NULL);
}

static char *fingerprint(const struct trace *trace, const char *edition) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, FORMAT " " PCLANG_VERSION " %s %" PRIu64 " %u", edition, trace->wall_time,
                  trace->sites->len);
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    g_string_append_printf(text, " %u:%u:%" PRIu64 ":%" PRIu64, process->rank, process->threads->len,
                           process->event_count, process->last_time);
  }
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

static GVariant *strings_to_variant(const GPtrArray *strings) {
  return g_variant_new_bytestring_array(strings->len ? (const char *const *)strings->pdata : NULL,
                                        strings->len);
}

static GVariant *lane_to_variant(const struct lane *lane) {
  static const struct trace_label untitled = {"", "", "", 0};
  GVariantBuilder levels = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa(ttttttt)"));
  for (guint i = 0; lane->series.levels && i < lane->series.levels->len; i++) {
    const GArray *nodes = lane->series.levels->pdata[i];
    g_variant_builder_add_value(&levels, g_variant_new_fixed_array(G_VARIANT_TYPE("(ttttttt)"), nodes->data,
                                                                   nodes->len, sizeof(struct series_node)));
  }
  struct lane_key key = lane->key;
  const struct trace_label *title = key.title ? key.title : &untitled;
  return g_variant_new("(uuuib^ay^ay^aydd@aa(ttttttt))", key.kind, key.depth, key.rank, key.thread,
                       key.title != NULL, title->name, title->category, title->unit, lane->least, lane->most,
                       g_variant_builder_end(&levels));
}

static GVariant *index_to_variant(const struct index *index, const char *edition) {
  GVariantBuilder threads = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" THREAD_TYPE));
  for (guint i = 0; i < index->threads->len; i++)
    g_variant_builder_add(&threads, THREAD_TYPE, index_thread_at(index, i)->begin,
                          index_thread_at(index, i)->end);
  GVariantBuilder labels = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" LABEL_TYPE));
  for (guint i = 1; i < index->catalog->labels->len; i++) {
    const struct label *label = catalog_label(index->catalog, i);
    g_variant_builder_add(&labels, "(^ayuuuuutttt)", label->key.name, label->key.site->id, label->key.kind,
                          label->category, label->variant, label->longest_lane, label->count, label->time,
                          label->longest, label->longest_begin);
  }
  GVariantBuilder lanes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" LANE_TYPE));
  for (guint i = 0; i < index->lanes->len; i++)
    g_variant_builder_add_value(&lanes, lane_to_variant(index->lanes->pdata[i]));
  GVariantBuilder notices = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" NOTICE_TYPE));
  for (guint i = 0; i < index->notices->len; i++) {
    const struct index_notice *notice = &g_array_index(index->notices, struct index_notice, i);
    g_variant_builder_add(&notices, "(^ayuutb)", notice->text, notice->site->id, notice->rank, notice->time,
                          notice->is_untimed);
  }
  GVariant *parts[] = {g_variant_new_take_string(fingerprint(index->trace, edition)),
                       g_variant_builder_end(&threads),
                       g_variant_builder_end(&labels),
                       strings_to_variant(index->catalog->named),
                       g_variant_builder_end(&lanes),
                       strings_to_variant(index->texts),
                       g_variant_builder_end(&notices),
                       g_variant_new_bytestring(index->standing ? index->standing : "")};
  return g_variant_ref_sink(g_variant_new_tuple(parts, G_N_ELEMENTS(parts)));
}

struct blocks *stored_index_draft(const struct trace *trace) {
  g_autofree char *path = draft_path(trace);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0 && access(path, F_OK) == 0 &&
      ftruncate(descriptor, 0) == 0)
    return blocks_open(descriptor);
  if (descriptor >= 0)
    close(descriptor);
  return NULL;
}

void stored_index_discard(const struct trace *trace) {
  g_autofree char *path = draft_path(trace);
  unlink(path);
}

void stored_index_publish(struct index *index, const char *edition) {
  g_autoptr(GVariant) variant = index_to_variant(index, edition);
  struct blocks *blocks = index->home.blocks;
  uint64_t offset = blocks_append(blocks, g_variant_get_data(variant), g_variant_get_size(variant));
  blocks_append(blocks, &offset, sizeof offset);
  blocks_flush(blocks);
  g_autofree char *draft = draft_path(index->trace);
  g_autofree char *path = g_build_filename(index->trace->folder, TRACE_VIEW_INDEX_FILE, NULL);
  if (blocks->failure || rename(draft, path) != 0)
    unlink(draft);
}

static const struct trace_site *site_by_id(const struct index *index, uint32_t id) {
  return index->trace->sites->pdata[id < index->trace->sites->len ? id : 0];
}

static bool load_threads(struct index *index, GVariantIter *threads) {
  for (guint i = 0; i < index->trace->processes->len; i++) {
    const GPtrArray *recorded = ((const struct trace_process *)index->trace->processes->pdata[i])->threads;
    for (guint position = 0; position < recorded->len; position++) {
      if (!((const struct trace_thread *)recorded->pdata[position])->event_count)
        continue;
      index_add_thread(index, recorded->pdata[position]);
      struct index_thread *thread = index_thread_at(index, index->threads->len - 1);
      if (!g_variant_iter_next(threads, THREAD_TYPE, &thread->begin, &thread->end))
        return false;
    }
  }
  return true;
}

static bool load_labels(struct index *index, GVariantIter *labels) {
  const char *name = NULL;
  uint32_t site = 0;
  uint32_t kind = 0;
  struct label stored = {0};
  while (g_variant_iter_next(labels, "(^&ayuuuuutttt)", &name, &site, &kind, &stored.category,
                             &stored.variant, &stored.longest_lane, &stored.count, &stored.time,
                             &stored.longest, &stored.longest_begin)) {
    if (kind >= LABEL_KIND_COUNT || stored.category >= CATALOG_MAX_CATEGORIES || stored.variant >= ROLE_COUNT)
      return false;
    stored.key = (struct label_key){index_keep_string(index, name), site_by_id(index, site), kind};
    stored.id = index->catalog->labels->len;
    *catalog_add(index->catalog, stored.key, 0, 0) = stored;
  }
  return true;
}

static bool load_level(struct series *series, GVariant *level) {
  gsize count = 0;
  const struct series_node *nodes = g_variant_get_fixed_array(level, &count, sizeof *nodes);
  if (!series->levels)
    series->levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  const GArray *below = series->levels->len ? series->levels->pdata[series->levels->len - 1] : NULL;
  g_ptr_array_add(series->levels,
                  g_array_append_vals(g_array_new(false, false, sizeof *nodes), nodes, (guint)count));
  for (gsize i = 0; i < count; i++)
    if (nodes[i].size > MAX_BLOCK_SIZE)
      return false;
  return count && (!below || count == below->len / SERIES_FANOUT);
}

static bool load_lane(struct index *index, GVariant *stored) {
  struct lane_key key = {0};
  gboolean has_title = false;
  struct trace_label title = {0};
  double least = 0;
  double most = 0;
  g_autoptr(GVariantIter) levels = NULL;
  g_variant_get(stored, "(uuuib^&ay^&ay^&ayddaa(ttttttt))", &key.kind, &key.depth, &key.rank, &key.thread,
                &has_title, &title.name, &title.category, &title.unit, &least, &most, &levels);
  if (key.kind >= LANE_KIND_COUNT || key.thread < INDEX_NO_THREAD ||
      key.thread >= (int64_t)index->threads->len)
    return false;
  key.title = has_title || key.kind == LANE_aside ? index_keep_title(index, &title) : NULL;
  struct lane *lane = index_obtain_lane(index, key);
  lane->least = least;
  lane->most = most;
  for (GVariant *next = NULL; (next = g_variant_iter_next_value(levels));) {
    g_autoptr(GVariant) level = next;
    if (!load_level(&lane->series, level))
      return false;
  }
  return true;
}

static void load_strings(struct index *index, GPtrArray *strings, GVariantIter *stored) {
  g_ptr_array_set_size(strings, 0);
  for (const char *text = NULL; g_variant_iter_next(stored, "^&ay", &text);)
    g_ptr_array_add(strings, (char *)index_keep_string(index, text));
}

static bool load_variant(struct index *index, GVariant *variant, const char *edition) {
  const char *print = NULL;
  const char *standing = NULL;
  g_autoptr(GVariantIter) threads = NULL;
  g_autoptr(GVariantIter) labels = NULL;
  g_autoptr(GVariantIter) named = NULL;
  g_autoptr(GVariantIter) lanes = NULL;
  g_autoptr(GVariantIter) texts = NULL;
  g_autoptr(GVariantIter) notices = NULL;
  g_variant_get(variant, "(&sa" THREAD_TYPE "a" LABEL_TYPE "aaya" LANE_TYPE "aaya" NOTICE_TYPE "^&ay)",
                &print, &threads, &labels, &named, &lanes, &texts, &notices, &standing);
  g_autofree char *expected = fingerprint(index->trace, edition);
  if (!g_str_equal(print, expected) || !load_threads(index, threads) || !load_labels(index, labels))
    return false;
  load_strings(index, index->catalog->named, named);
  load_strings(index, index->texts, texts);
  index->standing = *standing ? index_keep_string(index, standing) : NULL;
  struct index_notice notice = {0};
  gboolean is_untimed = false;
  for (uint32_t site = 0; g_variant_iter_next(notices, "(^&ayuutb)", &notice.text, &site, &notice.rank,
                                              &notice.time, &is_untimed);) {
    notice.is_untimed = is_untimed;
    notice.text = index_keep_string(index, notice.text);
    notice.site = site_by_id(index, site);
    g_array_append_val(index->notices, notice);
  }
  for (GVariant *next = NULL; (next = g_variant_iter_next_value(lanes));) {
    g_autoptr(GVariant) lane = next;
    if (!load_lane(index, lane))
      return false;
  }
  return index->texts->len > 0;
}

static GVariant *read_variant(const struct blocks *blocks) {
  uint64_t offset = 0;
  uint64_t end = blocks->written - sizeof offset;
  if (blocks->written < sizeof offset || !blocks_read(blocks, end, &offset, sizeof offset) || offset >= end)
    return NULL;
  g_autofree void *data = g_try_malloc(end - offset);
  if (!data || !blocks_read(blocks, offset, data, end - offset))
    return NULL;
  g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), end - offset);
  return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(INDEX_TYPE), bytes, false));
}

struct index *stored_index_load(const struct trace *trace, const char *edition) {
  g_autofree char *path = g_build_filename(trace->folder, TRACE_VIEW_INDEX_FILE, NULL);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return NULL;
  struct index *index = index_new(trace, blocks_open(descriptor));
  g_autoptr(GVariant) variant = read_variant(index->home.blocks);
  if (!variant || !load_variant(index, variant, edition))
    g_clear_pointer(&index, index_free);
  return index;
}
