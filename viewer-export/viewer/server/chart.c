// The rows and arrows of the time-space chart. A row is `tN` for thread N, `lN` for a lane, `pN` for the
// threads of rank N, `hN` for those on the host of rank N, or `a` for all.
#include "viewer-export/viewer/server/painter.h"

enum {
  MAX_WIDTH = 8192,
  MAX_ROWS = 512,
  MAX_ARROWS = 1500,
  LEAST_COLUMNS = 160,
  // Collapsed rows get wider columns when they hold so many threads that they would take more than this.
  GROUP_CELLS = 160 * 1024,
  PIXELS_PER_COUNTER_COLUMN = 2,
  PIXELS_PER_ARROW = 6, // in one thread; arrows that are denser would only hide it
  NO_ROW = -1,
};

struct row {
  const struct lane *lane;
  GPtrArray *threads; // of a group; else null
};

struct chart {
  struct canvas canvas;
  GArray *rows;
  int *row_of_thread;
  size_t grouped_threads;
};

static void clear_row(void *row) { g_clear_pointer(&((struct row *)row)->threads, g_ptr_array_unref); }

static GPtrArray *gather(struct chart *chart, char kind, const struct trace_process *named) {
  const struct index *index = chart->canvas.index;
  GPtrArray *threads = g_ptr_array_new();
  for (guint i = 0; i < index->threads->len; i++) {
    const struct trace_process *process = index_thread_at(index, i)->recorded->process;
    if (kind == 'a' || process == named || (kind == 'h' && g_str_equal(process->host, named->host))) {
      g_ptr_array_add(threads, index_thread_at(index, i));
      chart->row_of_thread[i] = (int)chart->rows->len;
    }
  }
  chart->grouped_threads += threads->len;
  return threads;
}

static bool add_row(struct chart *chart, const char *name) {
  const struct index *index = chart->canvas.index;
  guint64 number = 0;
  if (!g_str_equal(name, "a") &&
      (!*name || !g_ascii_string_to_unsigned(name + 1, 10, 0, UINT32_MAX, &number, NULL)))
    return false;
  const struct trace_process *process = trace_find_process(index->trace, (uint32_t)number);
  struct row row = {0};
  if (*name == 't' && number < index->threads->len) {
    row.lane = index_main_lane(index, index_thread_at(index, number));
    chart->row_of_thread[number] = (int)chart->rows->len;
  } else if (*name == 'l' && number < index->lanes->len) {
    row.lane = index->lanes->pdata[number];
  } else if (*name == 'a' || ((*name == 'p' || *name == 'h') && process)) {
    row.threads = gather(chart, *name, process);
  } else {
    return false;
  }
  g_array_append_val(chart->rows, row);
  return !row.lane || row.lane->key.kind != LANE_links;
}

static void write_row(const struct chart *chart, const struct row *row) {
  struct canvas canvas = chart->canvas;
  reply_open_object(canvas.reply, NULL);
  if (row->threads) {
    size_t affordable = MAX(LEAST_COLUMNS, GROUP_CELLS / MAX(chart->grouped_threads, 1));
    canvas.columns = (uint32_t)MIN(canvas.columns, affordable);
    painter_group(&canvas, row->threads);
  } else if (row->lane && row->lane->key.kind == LANE_counter) {
    canvas.columns = MAX(1, canvas.columns / PIXELS_PER_COUNTER_COLUMN);
    painter_counter(&canvas, row->lane);
  } else {
    painter_lane(&canvas, row->lane);
  }
  reply_close_object(canvas.reply);
}

struct quiver {
  const struct chart *chart;
  guint target;
  uint64_t left;  // of what this thread may show
  GArray *arrows; // of struct record, with the target in `object`
  bool has_more;
};

static enum series_verdict judge_links(void *context, const struct series_node *node) {
  struct quiver *quiver = context;
  const struct canvas *canvas = &quiver->chart->canvas;
  bool is_inside = node->begin >= canvas->from && node->end <= canvas->to;
  if (is_inside && node->count > quiver->left) {
    quiver->left = 0;
    quiver->has_more = true;
  }
  return quiver->has_more ? SERIES_SKIP : SERIES_TAKE;
}

static bool take_links(void *context, const struct record *records, size_t count) {
  struct quiver *quiver = context;
  const struct chart *chart = quiver->chart;
  quiver->has_more |= count > quiver->left;
  quiver->left -= MIN(count, quiver->left);
  for (size_t i = 0; i < count && !quiver->has_more; i++) {
    struct record arrow = records[i];
    arrow.object = quiver->target;
    if (arrow.source < chart->canvas.index->threads->len &&
        chart->row_of_thread[arrow.source] != chart->row_of_thread[quiver->target])
      g_array_append_val(quiver->arrows, arrow);
  }
  quiver->has_more |= quiver->arrows->len > MAX_ARROWS;
  return !quiver->has_more;
}

// All or none, since some would mislead. Threads out of view count only while they are no denser than those
// in view may be.
static void write_arrows(const struct chart *chart) {
  const struct canvas *canvas = &chart->canvas;
  g_autoptr(GArray) arrows = g_array_new(false, false, sizeof(struct record));
  struct quiver quiver = {chart, .arrows = arrows};
  bool is_crowded = false;
  for (guint i = 0; i < canvas->index->threads->len && !is_crowded; i++) {
    const struct lane *links = index_thread_at(canvas->index, i)->links;
    quiver = (struct quiver){chart, i, canvas->columns / PIXELS_PER_ARROW, .arrows = arrows};
    if (links)
      series_walk(&links->series, &canvas->index->home,
                  &(struct series_walk){canvas->from, canvas->to, .context = &quiver, .judge = judge_links,
                                        .take = take_links});
    is_crowded = (quiver.has_more && chart->row_of_thread[i] != NO_ROW) || arrows->len > MAX_ARROWS;
  }
  reply_boolean(canvas->reply, "isCrowded", is_crowded);
  reply_open_array(canvas->reply, "arrows");
  for (guint i = 0; i < arrows->len && !is_crowded; i++) {
    const struct record *arrow = &g_array_index(arrows, struct record, i);
    const uint64_t numbers[] = {arrow->source, arrow->begin, arrow->object, arrow->end,
                                catalog_label(canvas->index->catalog, arrow->label)->id};
    for (size_t number = 0; number < G_N_ELEMENTS(numbers); number++)
      reply_number(canvas->reply, NULL, numbers[number]);
  }
  reply_close_array(canvas->reply);
}

void answer_chart(struct request *request) {
  struct index *index = request->index;
  g_autofree struct match *match = match_parse(request);
  g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
  g_array_set_clear_func(rows, clear_row);
  g_autoptr(GArray) row_of_thread = g_array_new(false, false, sizeof(int));
  while (row_of_thread->len < index->threads->len)
    g_array_append_vals(row_of_thread, &(int){NO_ROW}, 1);
  struct chart chart = {
      {index, request->reply, .match = match}, rows, .row_of_thread = (int *)row_of_thread->data};
  chart.canvas.from = request_number(request, "from", 0, REQUEST_MAX_TIME - 1);
  chart.canvas.to = request_number(request, "to", chart.canvas.from + 1, REQUEST_MAX_TIME);
  chart.canvas.columns = (uint32_t)request_number(request, "width", 1, MAX_WIDTH);
  g_auto(GStrv) names = g_strsplit(request_text(request, "rows"), ",", MAX_ROWS + 1);
  if (g_strv_length(names) > MAX_ROWS)
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "a chart has at most %d rows", MAX_ROWS);
  for (char **name = names; *name && !request->refusal; name++)
    if (!add_row(&chart, *name))
      request_refuse(request, MHD_HTTP_BAD_REQUEST, "there is no row '%.40s'", *name);
  if (request->refusal)
    return;

  reply_open_array(request->reply, "rows");
  for (guint i = 0; i < rows->len; i++)
    write_row(&chart, &g_array_index(rows, struct row, i));
  reply_close_array(request->reply);
  if (request_find(request, "arrows"))
    write_arrows(&chart);
}
