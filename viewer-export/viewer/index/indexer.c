#include "viewer-export/viewer/index/indexer.h"

#include "viewer-export/viewer/index/backlog.h"
#include "viewer-export/viewer/index/labelling.h"

enum { CACHED_DEPTHS = 11 };

// Spares most states the search for their lane.
struct thread_cache {
  uint64_t filled; // the end of its last activity
  struct lane *activity;
  struct lane *first_hold;
  struct lane *nested[CACHED_DEPTHS];
  uint64_t peeked; // like `filled`, for open states
  int32_t number;  // in the index
  bool is_added;
};

struct indexer {
  struct index *index;
  const struct model *model;
  struct model_sink sink;
  struct thread_cache *caches; // by the model's threads
  uint64_t now;                // while open states arrive; else 0
  bool was_too_deep;
  struct backlog backlog;
};

static struct thread_cache *cache_of(const struct indexer *indexer, const struct model_thread *thread) {
  return &indexer->caches[thread->index];
}

static struct index_thread *thread_of(const struct indexer *indexer, const struct model_thread *thread) {
  return index_thread_at(indexer->index, (size_t)cache_of(indexer, thread)->number);
}

static struct lane *lane_of(const struct indexer *indexer, const struct model_thread *thread,
                            enum lane_kind kind, uint32_t depth, const struct trace_label *title) {
  struct thread_cache *cache = cache_of(indexer, thread);
  struct lane *uncached = NULL;
  struct lane **known = kind == LANE_activity                          ? &cache->activity
                        : kind == LANE_nested && depth < CACHED_DEPTHS ? &cache->nested[depth]
                        : kind == LANE_hold && !depth                  ? &cache->first_hold
                                                                       : &uncached;
  if (!*known)
    *known =
        index_obtain_lane(indexer->index, (struct lane_key){kind, depth, thread->rank, cache->number, title});
  return *known;
}

static void store(struct indexer *indexer, struct lane *lane, struct record *record) {
  if (!indexer->now) {
    backlog_add(&indexer->backlog, lane, record);
    return;
  }
  backlog_fit(lane, record);
  series_append_open(&lane->series, record);
}

// Regions are all that an imported trace may know of what its threads do.
static bool is_activity(const struct indexer *indexer, const struct model_state *state) {
  return state->kind == MODEL_CALL || state->kind == MODEL_TRANSFER ||
         (state->kind == MODEL_NAMED && indexer->index->trace->imported);
}

static const struct model_state *outer_activity(const struct indexer *indexer,
                                                const struct model_state *state) {
  do
    state = indexer->index->trace->imported ? state->parent : state->surrounding;
  while (state && !is_activity(indexer, state));
  return state;
}

// Adds the piece of the state that ends at `until`, after the pieces of those around it that came before.
static struct label *fill_activity(struct indexer *indexer, struct lane *lane,
                                   const struct model_state *state, uint64_t until) {
  struct thread_cache *cache = cache_of(indexer, state->thread);
  uint64_t *filled = indexer->now ? &cache->peeked : &cache->filled;
  const struct model_state *outer = *filled < state->begin ? outer_activity(indexer, state) : NULL;
  if (outer && outer->depth <= INDEX_MAX_DEPTH)
    fill_activity(indexer, lane, outer, state->begin);
  struct record record;
  struct label *label = labelling_state(indexer->index, state, &record);
  record.begin = MAX(*filled, state->begin);
  record.end = until;
  if (record.begin < record.end) {
    store(indexer, lane, &record);
    *filled = until;
  }
  return label;
}

// Keeps the first of those that ranks repeat. Untimed functions are many, so they have a limit of their own.
static void add_notice(struct index *index, struct index_notice notice) {
  guint of_its_kind = 0;
  for (guint i = 0; i < index->notices->len; i++) {
    const struct index_notice *known = &g_array_index(index->notices, struct index_notice, i);
    if (known->is_untimed != notice.is_untimed)
      continue;
    bool is_repeat = notice.is_untimed ? known->site == notice.site : g_str_equal(known->text, notice.text);
    if (is_repeat || ++of_its_kind == INDEX_MAX_NOTICES)
      return;
  }
  notice.text = index_keep_string(index, notice.text);
  g_array_append_val(index->notices, notice);
}

static struct lane *choose_lane(struct indexer *indexer, const struct model_state *state) {
  enum lane_kind kind = state->kind == MODEL_HOLD    ? LANE_hold
                        : state->kind == MODEL_ASIDE ? LANE_aside
                                                     : LANE_nested;
  uint32_t depth = kind == LANE_hold ? state->hold.slot : state->depth - (kind == LANE_nested);
  if (depth < INDEX_MAX_DEPTH)
    return lane_of(indexer, state->thread, kind, depth, kind == LANE_aside ? state->named.track : NULL);
  if (!indexer->was_too_deep)
    add_notice(indexer->index, (struct index_notice){"the chart leaves out what is nested more than 64 deep",
                                                     state->site, state->thread->rank, .time = state->begin});
  indexer->was_too_deep = true;
  return NULL;
}

static void take_state(void *context, const struct model_state *state) {
  struct indexer *indexer = context;
  bool goes_on = indexer->now && state->is_unfinished && state->thread->recorded->process->is_running;
  uint64_t end = goes_on ? MAX(state->end, indexer->now) : state->end;
  if (state->kind == MODEL_LIFE) {
    struct index_thread *thread = thread_of(indexer, state->thread);
    thread->begin = state->begin;
    thread->end = end;
    thread->is_unfinished = goes_on;
    return;
  }
  if (is_activity(indexer, state)) {
    struct lane *lane = lane_of(indexer, state->thread, LANE_activity, 0, NULL);
    struct label *label = fill_activity(indexer, lane, state, end);
    label->count += !indexer->now;
    return;
  }
  struct lane *lane = choose_lane(indexer, state);
  if (!lane)
    return;
  struct record record;
  struct label *label = labelling_state(indexer->index, state, &record);
  label->count += !indexer->now;
  record.begin = state->begin;
  record.end = end;
  store(indexer, lane, &record);
}

static void take_instant(void *context, const struct model_instant *instant) {
  struct indexer *indexer = context;
  // Marks are laned by their category, since an overlay's come after all of the program's.
  const char *category = instant->label ? instant->label->category : "";
  const struct trace_label *title =
      *category ? index_keep_title(indexer->index, &(struct trace_label){category, "", "", 0}) : NULL;
  struct lane *lane = lane_of(indexer, instant->thread, LANE_marks, 0, title);
  struct record record;
  struct label *label = labelling_instant(indexer->index, instant, &record);
  label->count++;
  record.begin = instant->time;
  record.end = record.begin + 1;
  store(indexer, lane, &record);
}

static void take_link(void *context, const struct model_link *link) {
  struct indexer *indexer = context;
  struct lane *lane = thread_of(indexer, link->to.thread)->links;
  struct record record;
  struct label *label = labelling_link(indexer->index, link, &record);
  label->count++;
  record.source = (uint64_t)cache_of(indexer, link->from.thread)->number;
  record.begin = link->from.time;
  record.end = link->to.time;
  store(indexer, lane ? lane : lane_of(indexer, link->to.thread, LANE_links, 0, NULL), &record);
}

// A counter's last value is its series' open record.
static struct record *last_value(const struct lane *lane) {
  return lane->series.open ? &g_array_index(lane->series.open, struct record, 0) : NULL;
}

static void close_value(struct index *index, struct lane *lane, uint64_t time) {
  struct record *last = last_value(lane);
  last->end = time;
  if (last->begin < last->end)
    series_append(&lane->series, &index->home, last);
  g_array_set_size(lane->series.open, 0);
}

static void add_value(struct index *index, struct lane *lane, uint64_t time, double value) {
  const struct record *last = last_value(lane);
  time = last ? MAX(time, last->begin) : time;
  lane->least = last ? MIN(lane->least, value) : value;
  lane->most = last ? MAX(lane->most, value) : value;
  if (last)
    close_value(index, lane, time);
  series_append_open(&lane->series, &(struct record){time, time + 1, .least = value, .most = value});
}

// The slope of a process's CPU time says more than its sum does.
static void add_cores(struct index *index, struct lane_key key, const struct record *last,
                      const struct model_counter *counter) {
  key.title = index_keep_title(index, &(struct trace_label){"cores in use", counter->label->category, "", 0});
  add_value(index, index_obtain_lane(index, key), last->begin,
            (counter->value - last->least) / (double)(counter->time - last->begin));
}

static void take_counter(void *context, const struct model_counter *counter) {
  enum { LEAST_SAMPLING_TIME = 1000 * 1000 };
  struct index *index = ((struct indexer *)context)->index;
  int32_t thread = counter->thread ? cache_of(context, counter->thread)->number : INDEX_NO_THREAD;
  struct lane *lane = index_obtain_lane(
      index, (struct lane_key){LANE_counter, 0, counter->process->rank, thread, counter->label});
  const struct record *last = last_value(lane);
  if (last && counter->time > last->begin + LEAST_SAMPLING_TIME && g_str_equal(counter->name, "CPU time") &&
      g_str_equal(counter->label->category, "resource"))
    add_cores(index, lane->key, last, counter);
  add_value(index, lane, counter->time, counter->value);
}

static void take_notice(void *context, const struct model_notice *notice) {
  if (notice->kind != MODEL_ENDING)
    add_notice(((struct indexer *)context)->index,
               (struct index_notice){notice->text, notice->site, notice->process->rank, notice->time,
                                     notice->kind == MODEL_UNTIMED});
}

void indexer_add_threads(struct indexer *indexer) {
  for (size_t i = 0; i < indexer->model->thread_count; i++) {
    const struct model_thread *thread = &indexer->model->threads[i];
    if (cache_of(indexer, thread)->is_added || !thread->recorded->event_count)
      continue;
    *cache_of(indexer, thread) =
        (struct thread_cache){.number = (int32_t)indexer->index->threads->len, .is_added = true};
    index_add_thread(indexer->index, thread->recorded);
  }
}

struct indexer *indexer_new(struct index *index, const struct model *model) {
  struct indexer *indexer = g_new(struct indexer, 1);
  *indexer = (struct indexer){index,
                              model,
                              {indexer, take_state, take_link, take_instant, take_notice, take_counter,
                               .takes_any_order = true, .work = "building the index"},
                              .caches = g_new0(struct thread_cache, model->thread_count),
                              .backlog.index = index};
  indexer_add_threads(indexer);
  return indexer;
}

void indexer_free(struct indexer *indexer) {
  g_free(indexer->caches);
  g_free(indexer);
}

const struct model_sink *indexer_sink(struct indexer *indexer) { return &indexer->sink; }

static uint64_t counter_end(const struct index *index, const struct lane *lane, uint64_t now) {
  const struct trace_process *process = trace_find_process(index->trace, lane->key.rank);
  uint64_t end = lane->key.thread != INDEX_NO_THREAD ? index_thread_at(index, (size_t)lane->key.thread)->end
                 : process->is_running               ? now
                                                     : process->last_time;
  return MAX(end, last_value(lane)->begin + 1);
}

void indexer_begin_peek(struct indexer *indexer, uint64_t now) {
  backlog_flush(&indexer->backlog);
  const struct index *index = indexer->index;
  for (guint i = 0; i < index->lanes->len; i++) {
    struct lane *lane = index->lanes->pdata[i];
    if (lane->key.kind != LANE_counter && lane->series.open)
      g_array_set_size(lane->series.open, 0);
  }
  for (size_t i = 0; i < indexer->model->thread_count; i++)
    indexer->caches[i].peeked = indexer->caches[i].filled;
  indexer->now = MAX(now, 1);
}

void indexer_end_peek(struct indexer *indexer) {
  for (guint i = 0; i < indexer->index->lanes->len; i++) {
    const struct lane *lane = indexer->index->lanes->pdata[i];
    if (lane->key.kind == LANE_counter)
      last_value(lane)->end = counter_end(indexer->index, lane, indexer->now);
  }
  indexer->now = 0;
}

void indexer_finish(struct indexer *indexer) {
  backlog_flush(&indexer->backlog);
  struct index *index = indexer->index;
  for (guint i = 0; i < index->lanes->len; i++) {
    struct lane *lane = index->lanes->pdata[i];
    if (lane->key.kind == LANE_counter)
      close_value(index, lane, counter_end(index, lane, index->trace->duration));
    series_seal(&lane->series, &index->home);
  }
  const struct trace_site *nowhere = index->trace->sites->pdata[0];
  for (guint i = 0; i < indexer->model->warnings->len; i++)
    if (!g_str_has_prefix(indexer->model->warnings->pdata[i], "rank "))
      add_notice(index, (struct index_notice){indexer->model->warnings->pdata[i], nowhere, .rank = 0});
}
