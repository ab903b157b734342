// Describes the job and all that its chart has. The page knows nothing of a trace but this.
#include "viewer-export/text/phrases.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/viewer/server/request.h"
#include "viewer-export/viewer/server/state.h"

static const char *const lane_kinds[] = {
#define KIND(name) #name,
    LANE_KINDS(KIND)};
static const char *const label_kinds[] = {LABEL_KINDS(KIND)
#undef KIND
};

static void write_job(GString *reply, const struct trace *trace) {
  const struct trace_process *first = outcome_first_process(trace);
  reply_text(reply, "path", trace->path);
  reply_take_text(reply, "quotedPath", text_shell_word(trace->path));
  reply_open_array(reply, "command");
  for (guint i = 0; i < first->arguments->len; i++)
    reply_text(reply, NULL, first->arguments->pdata[i]);
  reply_close_array(reply);
  reply_text(reply, "importedFrom", trace->imported ? trace->imported->source : NULL);
  reply_number(reply, "started", trace->wall_time / 1000000);
  reply_integer(reply, "status", outcome_job_status(trace));
  const struct trace_process *failed = outcome_first_failure(trace);
  reply_integer(reply, "failedRank", failed ? (int64_t)failed->rank : -1);
  reply_open_array(reply, "gaps");
  g_auto(GStrv) gaps = outcome_gaps(trace);
  for (char **gap = gaps; *gap; gap++)
    reply_text(reply, NULL, *gap);
  reply_close_array(reply);
}

static void write_containers(GString *reply, const struct index *index) {
  reply_open_array(reply, "processes");
  for (guint i = 0; i < index->trace->processes->len; i++) {
    const struct trace_process *process = index->trace->processes->pdata[i];
    reply_open_object(reply, NULL);
    reply_number(reply, "rank", process->rank);
    reply_number(reply, "order", process->order);
    reply_text(reply, "name", process->name);
    reply_text(reply, "host", process->host);
    reply_take_text(reply, "outcome", outcome_describe(process));
    reply_number(reply, "events", process->event_count);
    reply_close_object(reply);
  }
  reply_close_array(reply);
  reply_open_array(reply, "threads");
  for (guint i = 0; i < index->threads->len; i++) {
    const struct index_thread *thread = index_thread_at(index, i);
    const struct lane *main_lane = index_main_lane(index, thread);
    reply_open_object(reply, NULL);
    reply_number(reply, "rank", thread->recorded->process->rank);
    reply_number(reply, "number", thread->recorded->number);
    reply_text(reply, "name", thread->recorded->name);
    reply_number(reply, "events", thread->recorded->event_count);
    reply_number(reply, "begin", thread->begin);
    reply_number(reply, "end", thread->end);
    reply_integer(reply, "mainLane", main_lane ? (int64_t)main_lane->id : -1);
    reply_close_object(reply);
  }
  reply_close_array(reply);
}

static void write_lane(GString *reply, const struct lane *lane) {
  const struct trace_label *title = lane->key.title;
  reply_open_object(reply, NULL);
  reply_text(reply, "kind", lane_kinds[lane->key.kind]);
  reply_number(reply, "rank", lane->key.rank);
  reply_integer(reply, "thread", lane->key.thread);
  reply_number(reply, "depth", lane->key.depth);
  if (title) {
    reply_text(reply, "title", title->name);
    reply_text(reply, "group", title->category);
    reply_text(reply, "unit", title->unit);
  }
  if (lane->key.kind == LANE_counter) {
    reply_real(reply, "least", lane->least);
    reply_real(reply, "most", lane->most);
  }
  reply_close_object(reply);
}

static void write_label(GString *reply, const struct label *label) {
  reply_open_object(reply, NULL);
  reply_text(reply, "name", label->key.name);
  reply_text(reply, "kind", label_kinds[label->key.kind]);
  if (label->key.kind == LABEL_call)
    reply_text(reply, "role", role_names[label->variant]);
  reply_number(reply, "site", label->key.site->id);
  reply_number(reply, "category", label->category);
  reply_number(reply, "count", label->count);
  reply_number(reply, "time", label->time);
  reply_number(reply, "longest", label->longest);
  reply_number(reply, "longestLane", label->longest_lane);
  reply_number(reply, "longestBegin", label->longest_begin);
  reply_close_object(reply);
}

static void write_category(GString *reply, const char *name, const char *title, const char *description,
                           uint64_t time) {
  reply_open_object(reply, NULL);
  reply_text(reply, "name", name);
  reply_text(reply, "title", title);
  reply_text(reply, "description", description);
  reply_number(reply, "time", time);
  reply_close_object(reply);
}

struct totals {
  const struct catalog *catalog;
  uint64_t busy;
  uint64_t times[CATALOG_MAX_CATEGORIES];
};

static bool take_totals(void *context, const struct record *records, size_t count) {
  struct totals *totals = context;
  for (const struct record *record = records; record != records + count; record++) {
    uint64_t time = record->is_digest ? record->time : record->end - record->begin;
    totals->times[record->is_digest ? record->category % CATALOG_MAX_CATEGORIES
                                    : catalog_label(totals->catalog, record->label)->category] += time;
    totals->busy += time;
  }
  return true;
}

// Each has the time that all threads' own rows show of it.
static void write_categories(GString *reply, struct index *index) {
  struct totals totals = {.catalog = index->catalog};
  uint64_t alive = 0;
  for (guint i = 0; i < index->threads->len; i++) {
    const struct index_thread *thread = index_thread_at(index, i);
    const struct lane *lane = index_main_lane(index, thread);
    alive += thread->end - thread->begin;
    if (lane)
      series_walk(&lane->series, &index->home,
                  &(struct series_walk){0, UINT64_MAX, UINT64_MAX, .context = &totals, .take = take_totals});
  }
  totals.times[CATEGORY_running] = alive - MIN(alive, totals.busy);
  reply_open_array(reply, "categories");
#define CATEGORY(name, title, description)                                                                   \
  write_category(reply, #name, title, description, totals.times[CATEGORY_##name]);
#include "viewer-export/viewer/index/categories.def"
#undef CATEGORY
  for (unsigned tint = CATEGORY_FIRST_TINT; tint < CATEGORY_FIRST_NAMED; tint++)
    write_category(reply, "tint", "Functions, regions", "", 0);
  const GPtrArray *named = index->catalog->named;
  for (guint i = 0; i < MIN(named->len, CATALOG_MAX_CATEGORIES - CATEGORY_FIRST_NAMED); i++)
    write_category(reply, "named", named->pdata[i], "A state of the imported trace",
                   totals.times[CATEGORY_FIRST_NAMED + i]);
  reply_close_array(reply);
}

// A site is its file's number, its line, its function, and the site that it was inlined at.
static void write_sites(GString *reply, const struct trace *trace) {
  g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GString) files = g_string_new("[");
  reply_open_array(reply, "sites");
  for (guint i = 0; i < trace->sites->len; i++) {
    const struct trace_site *site = trace->sites->pdata[i];
    if (!g_hash_table_contains(numbers, site->file)) {
      g_hash_table_insert(numbers, (char *)site->file, GUINT_TO_POINTER(g_hash_table_size(numbers)));
      reply_text(files, NULL, site->file);
    }
    reply_open_array(reply, NULL);
    reply_number(reply, NULL, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, site->file)));
    reply_number(reply, NULL, site->line);
    reply_text(reply, NULL, site->function);
    reply_number(reply, NULL, site->inlined_at ? site->inlined_at->id : 0);
    reply_close_array(reply);
  }
  reply_close_array(reply);
  reply_close_array(files);
  reply_json(reply, "files", files->str);
}

static void write_notices(GString *reply, const GArray *notices) {
  reply_open_array(reply, "notices");
  for (guint i = 0; i < notices->len; i++) {
    const struct index_notice *notice = &g_array_index(notices, struct index_notice, i);
    reply_open_object(reply, NULL);
    reply_text(reply, "text", notice->text);
    reply_number(reply, "site", notice->site->id);
    reply_number(reply, "rank", notice->rank);
    reply_number(reply, "time", notice->time);
    reply_boolean(reply, "isUntimed", notice->is_untimed);
    reply_close_object(reply);
  }
  reply_close_array(reply);
}

void answer_run(struct request *request) {
  struct index *index = request->index;
  const struct viewer *viewer = request->viewer;
  GString *reply = request->reply;
  reply_number(reply, "generation", viewer->keeper.generation);
  reply_number(reply, "build", viewer->keeper.build);
  reply_number(reply, "end", viewer->keeper.end);
  reply_boolean(reply, "isLive", viewer->keeper.live);
  write_job(reply, index->trace);
  write_containers(reply, index);
  reply_open_array(reply, "lanes");
  for (guint i = 0; i < index->lanes->len; i++)
    write_lane(reply, index->lanes->pdata[i]);
  reply_close_array(reply);
  reply_open_array(reply, "labels");
  for (guint i = 0; i < index->catalog->labels->len; i++)
    write_label(reply, catalog_label(index->catalog, i));
  reply_close_array(reply);
  write_categories(reply, index);
  write_sites(reply, index->trace);
  write_notices(reply, index->notices);
  reply_text(reply, "standing", index->standing);
  reply_boolean(reply, "hasSpec", viewer->options.has_spec);
}
