// The two forms of `partrace info`.
#ifndef PARTRACE_DRIVER_INFO_H
#define PARTRACE_DRIVER_INFO_H

#include "viewer-export/analysis/costs.h"

struct info_count {
  const char *kind;
  uint64_t events;
};

struct info {
  const struct trace *trace;
  GPtrArray *counts; // of struct info_count *: the threads' events by kind, most frequent first
  GArray *costs;     // of struct line_cost
  bool with_environment;
  bool lists_everything;
};

void info_print_text(const struct info *info);
void info_print_json(const struct info *info);

#endif
