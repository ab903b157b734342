// Turns the results of the analyses into the rows of sheets.
#ifndef PARTRACE_DRIVER_REPORT_SECTIONS_H
#define PARTRACE_DRIVER_REPORT_SECTIONS_H

#include "driver/partrace/report/sheet.h"
#include "viewer-export/analysis/performance/critical_path.h"

struct spec_view;

struct report {
  struct printer *printer;
  const struct performance *performance;
  const struct critical_path *path; // these two may be null
  const struct performance *baseline;
  const struct spec_view *spec;
};

#define SECTION(name, description) void print_##name(const struct report *report);
#include "driver/partrace/report/sections.def"
#undef SECTION

// For the initialiser of a row that has a profile's entry.
#define ENTRY_VALUES(entry)                                                                                  \
  .name = {(entry)->name, (entry)->depth, .mark = report_mark(entry)},                                       \
  .kind = profile_kind_name((entry)->kind), .place = (entry)->site

static inline const char *report_mark(const struct profile_entry *entry) {
  if (entry->is_recursive)
    return " (recursive)";
  return entry->is_estimate ? " ~" : NULL;
}

static inline guint report_count_shown(const struct report *report, const GArray *ranked) {
  return MIN(ranked->len, report->printer->top);
}

static inline const struct model_thread *report_thread(const struct report *report, uint32_t index) {
  return &report->performance->model->threads[index];
}

// Not a number if the whole is 0.
static inline double report_share(uint64_t part, uint64_t whole) { return (double)part / (double)whole; }

static inline uint64_t report_sum(const uint64_t *times, size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += times[i];
  return sum;
}

#endif
