#include "viewer-export/viewer/server/keeper.h"

#include "viewer-export/model/clocks.h"
#include "viewer-export/model/follow.h"
#include "viewer-export/model/progress.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/growth.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/viewer/index/stored.h"
#include "viewer-export/viewer/server/standing.h"

#include <glib/gstdio.h>
#include <stdatomic.h>
#include <time.h>

// A smaller trace is indexed in a moment, and keeps no index.
enum { LEAST_STORED_EVENTS = 1000 * 1000 };

// In microseconds. Looks at a running job are spaced so that they take a fiftieth of a core, as long as the
// page then still lags by less than a second.
enum { LEAST_INTERVAL = 250 * 1000, MOST_INTERVAL = 700 * 1000, REST_PER_WORK = 50 };

struct live {
  struct model *model;
  struct indexer *indexer;
  struct follower *follower;
  gint64 next_look;
  uint64_t events;
  gint64 last_growth;
  // The threads' standing takes a reading of the whole trace.
  char *standing;
  uint64_t standing_events;
  gint64 standing_cost;
  gint64 next_standing;
};

static uint64_t count_events(const struct trace *trace) {
  uint64_t events = 0;
  for (guint i = 0; i < trace->processes->len; i++)
    events += ((const struct trace_process *)trace->processes->pdata[i])->event_count;
  return events;
}

static gint64 cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

// Progress goes both to the terminal and to the page.
static void note_progress(void *context, const char *work, uint64_t done, uint64_t total) {
  struct keeper *keeper = context;
  if (keeper->is_ready)
    return;
  progress_redirect(NULL, NULL);
  progress_show(work, done, total);
  progress_redirect(note_progress, keeper);
  keeper->work = work;
  keeper->progress = (double)done / (double)MAX(total, 1);
  if (!keeper->pause(keeper->context) && !*keeper->error)
    g_set_error_literal(keeper->error, G_FILE_ERROR, G_FILE_ERROR_INTR, "interrupted");
}

struct errand {
  void (*work)(struct keeper *keeper);
  struct keeper *keeper;
  atomic_bool is_done;
};

static void *run_errand(void *untyped) {
  struct errand *errand = untyped;
  errand->work(errand->keeper);
  errand->is_done = true;
  return NULL;
}

// For work that reports no progress. Until the keeper is ready, no request touches its trace or index.
static void serve_during(struct keeper *keeper, void (*work)(struct keeper *keeper)) {
  enum { PAUSE_MICROSECONDS = 1000 };
  struct errand errand = {work, keeper, false};
  GThread *thread = g_thread_try_new("opening", run_errand, &errand, NULL);
  if (!thread) {
    work(keeper);
    return;
  }
  while (!errand.is_done && keeper->pause(keeper->context))
    g_usleep(PAUSE_MICROSECONDS);
  g_thread_join(thread);
}

static void open_trace(struct keeper *keeper) {
  keeper->trace = trace_open(keeper->options->folder, keeper->error);
}

static void load_index(struct keeper *keeper) {
  keeper->index = stored_index_load(keeper->trace, keeper->options->edition);
}

static struct blocks *open_temporary_blocks(GError **error) {
  g_autofree char *path = NULL;
  int descriptor = g_file_open_tmp("partrace-view-XXXXXX", &path, error);
  if (descriptor < 0)
    return NULL;
  g_unlink(path);
  return blocks_open(descriptor);
}

static bool check_blocks(const struct keeper *keeper, const char *folder, GError **error) {
  int failure = keeper->index->home.blocks->failure;
  if (failure && !*error)
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(failure), "cannot write the index in %s: %s",
                folder, g_strerror(failure));
  return !*error;
}

static struct model *open_model(const struct trace *trace) {
  return model_open(trace, &(struct model_filter){.to = UINT64_MAX});
}

static void fill_index(struct keeper *keeper, GError **error) {
  const struct trace *trace = keeper->trace;
  struct model *model = open_model(trace);
  struct indexer *indexer = indexer_new(keeper->index, model);
  if (keeper->options->add_overlays(model, error) && model_read(model, indexer_sink(indexer), error))
    indexer_finish(indexer);
  indexer_free(indexer);
  model_close(model);
  if (*error || trace->imported || outcome_job_status(trace) == 0)
    return;
  g_autofree char *standing = standing_describe(trace, error);
  keeper->index->standing = standing ? index_keep_string(keeper->index, standing) : NULL;
}

static bool open_ended(struct keeper *keeper, GError **error) {
  const struct trace *trace = keeper->trace;
  const char *edition = keeper->options->edition;
  bool is_kept = edition && count_events(trace) >= LEAST_STORED_EVENTS;
  if (is_kept)
    serve_during(keeper, load_index);
  if (keeper->index)
    return true;
  struct blocks *draft = is_kept ? stored_index_draft(trace) : NULL;
  struct blocks *blocks = draft ? draft : open_temporary_blocks(error);
  if (!blocks)
    return false;
  keeper->index = index_new(trace, blocks);
  fill_index(keeper, error);
  bool is_whole = check_blocks(keeper, draft ? trace->folder : g_get_tmp_dir(), error);
  if (draft && is_whole)
    stored_index_publish(keeper->index, edition);
  else if (draft)
    stored_index_discard(trace);
  return is_whole;
}

// A job that has gone quiet may hang, which is worth a reading sooner.
static void update_standing(struct keeper *keeper) {
  struct live *live = keeper->live;
  gint64 now = g_get_monotonic_time();
  if (live->standing_events == live->events ||
      (now < live->next_standing && now - live->last_growth <= 2 * live->standing_cost + LEAST_INTERVAL))
    return;
  gint64 start = cpu_time();
  struct trace *trace = trace_open(keeper->trace->folder, NULL);
  g_free(live->standing);
  keeper->index->standing = live->standing = trace ? standing_describe(trace, NULL) : NULL;
  g_clear_pointer(&trace, trace_close);
  live->standing_events = live->events;
  live->standing_cost = cpu_time() - start;
  live->next_standing = g_get_monotonic_time() + 4 * REST_PER_WORK * live->standing_cost;
}

static bool read_news(struct keeper *keeper, GError **error) {
  struct live *live = keeper->live;
  const struct trace *trace = keeper->trace;
  indexer_add_threads(live->indexer);
  follow_read(live->follower, error);
  uint64_t wall_time = (uint64_t)g_get_real_time() * 1000;
  keeper->end = MAX(trace->duration + 1, trace->wall_time ? wall_time - MIN(wall_time, trace->wall_time) : 0);
  indexer_begin_peek(live->indexer, keeper->end);
  follow_peek(live->follower);
  indexer_end_peek(live->indexer);
  if (count_events(trace) != live->events)
    live->last_growth = g_get_monotonic_time();
  live->events = count_events(trace);
  return check_blocks(keeper, g_get_tmp_dir(), error);
}

static bool open_live(struct keeper *keeper, GError **error) {
  struct blocks *blocks = open_temporary_blocks(error);
  if (!blocks)
    return false;
  growth_prepare(keeper->trace);
  struct live *live = keeper->live = g_new0(struct live, 1);
  keeper->index = index_new(keeper->trace, blocks);
  live->model = open_model(keeper->trace);
  live->indexer = indexer_new(keeper->index, live->model);
  live->follower = follow_start(live->model, indexer_sink(live->indexer));
  gint64 start = cpu_time();
  if (!read_news(keeper, error))
    return false;
  live->standing_cost = cpu_time() - start;
  live->next_standing = g_get_monotonic_time() + REST_PER_WORK * live->standing_cost;
  return true;
}

bool keeper_open(struct keeper *keeper, GError **error) {
  keeper->error = error;
  keeper->work = "opening the trace";
  if (!keeper->trace) {
    serve_during(keeper, open_trace);
    if (!keeper->trace)
      return false;
    clocks_correct(keeper->trace);
  }
  keeper->end = keeper->trace->duration;
  progress_redirect(note_progress, keeper);
  keeper->is_ready = outcome_is_running(keeper->trace) ? open_live(keeper, error) : open_ended(keeper, error);
  keeper->generation++;
  keeper->build++;
  return keeper->is_ready;
}

void keeper_close(struct keeper *keeper) {
  struct live *live = g_steal_pointer(&keeper->live);
  if (live) {
    follow_finish(live->follower);
    indexer_free(live->indexer);
    model_close(live->model);
    g_free(live->standing);
    g_free(live);
  }
  progress_redirect(NULL, NULL);
  g_clear_pointer(&keeper->index, index_free);
  g_clear_pointer(&keeper->trace, trace_close);
  g_clear_pointer(&keeper->trouble, g_free);
  keeper->is_ready = false;
}

static void give_up(struct keeper *keeper, const char *cause) {
  g_free(keeper->trouble);
  keeper->trouble = g_strdup_printf("The viewer has stopped following the job: %s.", cause);
}

// The trace may be gone, as after keep=failed. The page then keeps what it has.
static bool open_anew(struct keeper *keeper, GError **error) {
  g_autoptr(GError) failure = NULL;
  struct trace *trace = trace_open(keeper->trace->folder, &failure);
  if (!trace) {
    give_up(keeper, failure->message);
    keeper->live->next_look = G_MAXINT64;
    return true;
  }
  keeper_close(keeper);
  clocks_correct(trace);
  keeper->trace = trace;
  return keeper_open(keeper, error);
}

bool keeper_follow(struct keeper *keeper, GError **error) {
  struct live *live = keeper->live;
  if (!live || !keeper->is_watched || g_get_monotonic_time() < live->next_look)
    return true;
  keeper->is_watched = false;
  gint64 start = cpu_time();
  live->next_look = g_get_monotonic_time() + LEAST_INTERVAL;
  if (keeper->trouble)
    return folder_is_running(keeper->trace->folder) || open_anew(keeper, error);

  g_autoptr(GError) failure = NULL;
  enum growth growth = growth_take(keeper->trace, &failure);
  if (growth == GROWTH_OUTGROWN || (growth == GROWTH_TAKEN && !outcome_is_running(keeper->trace)))
    return open_anew(keeper, error);
  if (growth == GROWTH_LIMITED) {
    give_up(keeper, "a log has reached max_size. Its last moments will show once the job has ended");
  } else if (growth == GROWTH_FAILED || !read_news(keeper, &failure)) {
    give_up(keeper, failure->message);
  } else {
    live->next_look +=
        CLAMP(REST_PER_WORK * (cpu_time() - start), LEAST_INTERVAL, MOST_INTERVAL) - LEAST_INTERVAL;
    update_standing(keeper);
    keeper->generation++;
  }
  return true;
}
