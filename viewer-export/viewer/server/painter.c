#include "viewer-export/viewer/server/painter.h"

#include <math.h>

enum { SPAN_COLUMNS = 3, FULL_SHARE = 255 };

struct painter {
  const struct canvas *canvas;
  double scale;         // columns in a nanosecond
  uint64_t column_time; // rounded down
  uint64_t least_span;  // shorter states only count as shares
  // Each cell has how much its column's share exceeds the one before.
  double *rises[CATALOG_MAX_CATEGORIES];
  double *hits;
};

static struct painter start(const struct canvas *canvas) {
  uint64_t span = canvas->to - canvas->from;
  return (struct painter){canvas, canvas->columns / (double)span, span / canvas->columns,
                          .least_span = UINT64_MAX};
}

static double column_at(const struct painter *painter, uint64_t time) {
  const struct canvas *canvas = painter->canvas;
  return (double)(int64_t)(CLAMP(time, canvas->from, canvas->to) - canvas->from) * painter->scale;
}

static void add_rise(double *rises, double place, double height) {
  int column = (int)place;
  double late = place - column;
  rises[column] += height * (1 - late);
  rises[column + 1] += height * late;
}

static void cover(const struct painter *painter, double **rises, uint64_t begin, uint64_t end, double share) {
  if (!*rises)
    *rises = g_new0(double, painter->canvas->columns + 2);
  add_rise(*rises, column_at(painter, begin), share);
  add_rise(*rises, column_at(painter, end), -share);
}

static bool take_states(void *context, const struct record *records, size_t count) {
  struct painter *painter = context;
  const struct catalog *catalog = painter->canvas->index->catalog;
  for (const struct record *record = records; record != records + count; record++) {
    uint64_t length = record->end - record->begin;
    if (record->is_digest) {
      cover(painter, &painter->rises[record->category % CATALOG_MAX_CATEGORIES], record->begin, record->end,
            (double)(int64_t)record->time / (double)(int64_t)MAX(length, 1));
    } else if (length < painter->least_span) {
      cover(painter, &painter->rises[catalog_label(catalog, record->label)->category], record->begin,
            record->end, 1);
    } else {
      GString *reply = painter->canvas->reply;
      reply_number(reply, NULL, record->begin);
      reply_number(reply, NULL, record->end);
      reply_number(reply, NULL,
                   (uint64_t)catalog_label(catalog, record->label)->id * 2 + record->is_unfinished);
    }
  }
  return true;
}

static void walk_lane(struct painter *painter, const struct lane *lane, struct series_walk walk) {
  walk.from = painter->canvas->from;
  walk.to = painter->canvas->to;
  walk.tolerance = painter->column_time;
  walk.context = painter;
  series_walk(&lane->series, &painter->canvas->index->home, &walk);
}

static void walk_states(struct painter *painter, const struct lane *lane) {
  if (lane)
    walk_lane(painter, lane, (struct series_walk){.take = take_states});
}

static enum series_verdict judge_hits(void *context, const struct series_node *node) {
  const struct painter *painter = context;
  const struct match *match = painter->canvas->match;
  int first = (int)column_at(painter, node->begin);
  if (!(node->labels & match->possible) ||
      (first == (int)column_at(painter, node->end) && painter->hits[first]))
    return SERIES_SKIP;
  return node->labels & match->possible & ~match->certain ? SERIES_DESCEND : SERIES_TAKE;
}

static bool take_hits(void *context, const struct record *records, size_t count) {
  const struct painter *painter = context;
  for (const struct record *record = records; record != records + count; record++) {
    if (record->end - record->begin >= painter->least_span || !match_has(painter->canvas->match, record))
      continue;
    int last = (int)column_at(painter, record->end - 1);
    for (int column = (int)column_at(painter, record->begin); column <= last; column++)
      painter->hits[column] = 1;
  }
  return true;
}

static void walk_hits(struct painter *painter, const struct lane *lane) {
  if (!painter->canvas->match)
    return;
  if (!painter->hits)
    painter->hits = g_new0(double, painter->canvas->columns + 1);
  walk_lane(painter, lane, (struct series_walk){.judge = judge_hits, .take = take_hits});
}

// Turns rises into shares, and returns the highest.
static double accumulate(double *cells, uint32_t count) {
  double highest = cells[0];
  for (uint32_t i = 1; i < count; i++) {
    cells[i] += cells[i - 1];
    highest = MAX(highest, cells[i]);
  }
  return highest;
}

// Rounds up, so that nothing vanishes. Less than half a nanosecond is a rounding error.
static void write_cells(const struct painter *painter, const char *key, const double *cells, double full) {
  const struct canvas *canvas = painter->canvas;
  g_autofree uint8_t *bytes = g_malloc(canvas->columns);
  double noise = MIN(painter->scale, 1) / 2;
  for (uint32_t i = 0; i < canvas->columns; i++)
    bytes[i] = cells[i] > noise ? (uint8_t)CLAMP(round(cells[i] / full * FULL_SHARE), 1, FULL_SHARE) : 0;
  reply_base64(canvas->reply, key, bytes, canvas->columns);
}

static void finish(struct painter *painter, double full) {
  const struct canvas *canvas = painter->canvas;
  reply_open_object(canvas->reply, "shares");
  for (unsigned category = 0; category < CATALOG_MAX_CATEGORIES; category++) {
    g_autofree double *cells = painter->rises[category];
    if (!cells)
      continue;
    char key[8];
    g_snprintf(key, sizeof key, "%u", category);
    accumulate(cells, canvas->columns);
    write_cells(painter, key, cells, full);
  }
  reply_close_object(canvas->reply);
  if (painter->hits)
    write_cells(painter, "hits", painter->hits, 1);
  g_free(painter->hits);
}

void painter_lane(const struct canvas *canvas, const struct lane *lane) {
  struct painter painter = start(canvas);
  painter.least_span = (uint64_t)ceil(SPAN_COLUMNS / painter.scale);
  reply_open_array(canvas->reply, "spans");
  walk_states(&painter, lane);
  reply_close_array(canvas->reply);
  if (lane)
    walk_hits(&painter, lane);
  finish(&painter, 1);
}

void painter_group(const struct canvas *canvas, const GPtrArray *threads) {
  struct painter painter = start(canvas);
  g_autofree double *alive = g_new0(double, canvas->columns + 2);
  for (guint i = 0; i < threads->len; i++) {
    const struct index_thread *thread = threads->pdata[i];
    if (thread->end < canvas->from || thread->begin > canvas->to)
      continue;
    cover(&painter, &alive, thread->begin, thread->end, 1);
    walk_states(&painter, index_main_lane(canvas->index, thread));
    for (guint lane = 0; lane < thread->lanes->len; lane++)
      if (((const struct lane *)thread->lanes->pdata[lane])->series.kind == SERIES_STATES)
        walk_hits(&painter, thread->lanes->pdata[lane]);
  }
  // Whatever a living thread's lane leaves blank is running.
  double *running = g_memdup2(alive, canvas->columns * sizeof *alive);
  for (unsigned category = 0; category < CATALOG_MAX_CATEGORIES; category++)
    for (uint32_t i = 0; category != CATEGORY_running && painter.rises[category] && i < canvas->columns; i++)
      running[i] -= painter.rises[category][i];
  g_free(painter.rises[CATEGORY_running]);
  painter.rises[CATEGORY_running] = running;
  double most_alive = accumulate(alive, canvas->columns);
  finish(&painter, MAX(most_alive, 1));
}

struct extremes {
  struct painter painter;
  double *least;
  double *most;
};

static bool take_values(void *context, const struct record *records, size_t count) {
  const struct extremes *extremes = context;
  for (const struct record *record = records; record != records + count; record++) {
    int last = (int)ceil(column_at(&extremes->painter, record->end)) - 1;
    for (int column = (int)column_at(&extremes->painter, record->begin); column <= last; column++) {
      extremes->least[column] = fmin(extremes->least[column], record->least);
      extremes->most[column] = fmax(extremes->most[column], record->most);
    }
  }
  return true;
}

void painter_counter(const struct canvas *canvas, const struct lane *lane) {
  struct extremes extremes = {start(canvas), g_new(double, canvas->columns + 2),
                              g_new(double, canvas->columns + 2)};
  for (uint32_t i = 0; i < canvas->columns + 2; i++)
    extremes.least[i] = extremes.most[i] = NAN;
  walk_lane(&extremes.painter, lane, (struct series_walk){.take = take_values});
  reply_base64(canvas->reply, "least", (const uint8_t *)extremes.least, canvas->columns * sizeof(double));
  reply_base64(canvas->reply, "most", (const uint8_t *)extremes.most, canvas->columns * sizeof(double));
  g_free(extremes.least);
  g_free(extremes.most);
}
