// The sections that say where time went: by function, by thread, and on the critical path.
#include "driver/partrace/report/sections.h"
#include "driver/partrace/text.h"

#include <math.h>
#include <stdio.h>

static uint64_t time_of_all_threads(const struct report *report) {
  return report_sum(report->performance->activities, ACTIVITY_COUNT);
}

void print_profile(const struct report *report) {
  const GArray *flat = report->performance->flat;
  guint shown = report_count_shown(report, flat);
  sheet_begin(report->printer, SHEET_profile);
  for (guint i = 0; i < shown; i++) {
    const struct profile_entry *entry = &g_array_index(flat, struct profile_entry, i);
    double balance =
        entry->threads > 1 ? report_share(entry->self / entry->threads, entry->thread_maximum) : NAN;
    sheet_add(report->printer,
              &(struct profile_line){entry->total, entry->self,
                                     report_share(entry->self, time_of_all_threads(report)), entry->count,
                                     entry->minimum, entry->maximum, entry->threads, balance,
                                     report_thread(report, entry->slowest_thread), ENTRY_VALUES(entry),
                                     .estimated = entry->is_estimate});
  }
  sheet_end(report->printer, flat->len - shown);
}

static int compare_times(const void *first, const void *second) {
  return tally_descending(*(const uint64_t *)first, *(const uint64_t *)second);
}

// The least of the `top` greatest values, or 0 if there are no more than that.
static uint64_t find_threshold(const GArray *items, size_t offset, guint top) {
  if (items->len <= top)
    return 0;
  g_autoptr(GArray) values = g_array_sized_new(false, false, sizeof(uint64_t), items->len);
  for (size_t i = 0; i < items->len; i++)
    g_array_append_vals(values, items->data + i * g_array_get_element_size((GArray *)items) + offset, 1);
  g_array_sort(values, compare_times);
  return g_array_index(values, uint64_t, top - 1);
}

// No entry has more time than its caller, so the longest ones form a tree.
void print_tree(const struct report *report) {
  enum { ROWS_FOR_ONE = 2 }; // callers take rows too
  const GArray *tree = report->performance->tree;
  guint top = MIN(report->printer->top, G_MAXUINT / ROWS_FOR_ONE) * ROWS_FOR_ONE;
  uint64_t threshold = find_threshold(tree, offsetof(struct profile_entry, total), top);
  guint left_out = 0;
  uint32_t deepest = 0; // that may follow
  sheet_begin(report->printer, SHEET_tree);
  for (guint i = 0; i < tree->len; i++) {
    const struct profile_entry *entry = &g_array_index(tree, struct profile_entry, i);
    bool is_shown = entry->depth <= deepest && entry->total >= threshold;
    deepest = MIN(deepest, entry->depth) + is_shown;
    left_out += !is_shown;
    if (is_shown)
      sheet_add(report->printer, &(struct tree_line){entry->total, entry->self, entry->count, entry->depth,
                                                     ENTRY_VALUES(entry), .recursive = entry->is_recursive});
  }
  sheet_end(report->printer, left_out);
}

static int compare_useful(const void *first, const void *second) {
  return tally_descending(((const struct threads_line *)first)->useful,
                          ((const struct threads_line *)second)->useful);
}

// If there are too many, these are the busiest and the idlest.
void print_threads(const struct report *report) {
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct threads_line));
  for (uint32_t i = 0; i < report->performance->model->thread_count; i++) {
    const struct thread_times *times = &report->performance->threads[i];
    const uint64_t *spent = times->activities;
    struct threads_line line = {
        report_thread(report, i), spent[ACTIVITY_USEFUL],  spent[ACTIVITY_MPI], spent[ACTIVITY_SYNC],
        spent[ACTIVITY_RECORDER], spent[ACTIVITY_STARTUP], times->waiting};
    if (times->end)
      g_array_append_val(lines, line);
  }
  guint shown = report_count_shown(report, lines);
  guint left_out = lines->len - shown;
  if (left_out) {
    g_array_sort(lines, compare_useful);
    g_array_remove_range(lines, (shown + 1) / 2, left_out);
  }
  sheet_begin(report->printer, SHEET_threads);
  for (guint i = 0; i < shown; i++)
    sheet_add(report->printer, &g_array_index(lines, struct threads_line, i));
  sheet_end(report->printer, left_out);
}

static void print_path_functions(const struct report *report, const struct critical_path *path) {
  guint shown = report_count_shown(report, path->functions);
  sheet_begin(report->printer, SHEET_path_functions);
  for (guint i = 0; i < shown; i++) {
    const struct profile_entry *entry = &g_array_index(path->functions, struct profile_entry, i);
    sheet_add(report->printer,
              &(struct path_functions_line){entry->total, entry->self,
                                            report_share(entry->self, path->length), ENTRY_VALUES(entry)});
  }
  sheet_end(report->printer, path->functions->len - shown);
}

static void print_path_lines(const struct report *report, const struct critical_path *path) {
  static const char *const parts[] = {[PATH_IN_CALL] = "in call",
                                      [PATH_BEFORE_CALL] = "before",
                                      [PATH_IN_BODY] = "in body",
                                      [PATH_IN_RECORDER] = "in recorder",
                                      [PATH_OUTSIDE] = "outside"};
  guint shown = report_count_shown(report, path->lines);
  sheet_begin(report->printer, SHEET_path_lines);
  for (guint i = 0; i < shown; i++) {
    const struct path_line *line = &g_array_index(path->lines, struct path_line, i);
    sheet_add(report->printer, &(struct path_lines_line){line->time, report_share(line->time, path->length),
                                                         parts[line->part], line->call, line->site});
  }
  sheet_end(report->printer, path->lines->len - shown);
}

// The longest ones, in order of time.
static void print_path_segments(const struct report *report, const struct critical_path *path) {
  g_autoptr(GArray) durations = g_array_sized_new(false, false, sizeof(uint64_t), path->segments->len);
  const struct path_segment *segments = (void *)path->segments->data;
  for (guint i = 0; i < path->segments->len; i++)
    g_array_append_vals(durations, &(uint64_t){segments[i].end - segments[i].begin}, 1);
  uint64_t threshold = find_threshold(durations, 0, report->printer->top);
  guint shown = 0;
  sheet_begin(report->printer, SHEET_path_segments);
  for (guint i = 0; i < durations->len && shown < report->printer->top; i++) {
    const struct path_segment *segment = &segments[i];
    if (segment->end - segment->begin < threshold)
      continue;
    shown++;
    sheet_add(report->printer,
              &(struct path_segments_line){segment->begin, segment->end, segment->end - segment->begin,
                                           report_thread(report, segment->thread), segment->entry,
                                           report->performance->model->trace->sites->pdata[segment->site]});
  }
  sheet_end(report->printer, durations->len - shown);
}

void print_path(const struct report *report) {
  const struct critical_path *path = report->path;
  if (!path)
    return;
  printer_open_object(report->printer, "critical_path");
  printer_number(report->printer, "length", path->length);
  g_autofree char *length = text_duration(path->length);
  if (!report->printer->as_json) {
    printer_begin_paragraph(report->printer);
    printf("The critical path is %s long, in %u segment%s.\n", length, path->segments->len,
           path->segments->len == 1 ? "" : "s");
  }
  print_path_functions(report, path);
  print_path_lines(report, path);
  print_path_segments(report, path);
  printer_close_object(report->printer);
}
