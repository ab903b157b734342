// The options that cut a trace down, and the model that they give.
#ifndef PARTRACE_DRIVER_FILTER_H
#define PARTRACE_DRIVER_FILTER_H

#include "viewer-export/model/model.h"

struct filter_options {
  char *from;
  char *to;
  char *ranks;
  char *min_duration;
};

// The entries for all but `min_duration`, which would falsify sums.
// clang-format off
#define FILTER_OPTIONS(values)                                                                           \
  {"from", 0, 0, G_OPTION_ARG_FILENAME, &(values).from, "Start at this time, like 1.5s or 20us", "TIME"}, \
  {"to", 0, 0, G_OPTION_ARG_FILENAME, &(values).to, "End at this time", "TIME"},                          \
  {"ranks", 0, 0, G_OPTION_ARG_FILENAME, &(values).ranks, "Only these ranks, like 0,4-7", "RANKS"}
// clang-format on

// Opens the trace as command_open_trace does, and warns if it is partial. Exits if an option is wrong.
struct model *filter_open_model(const struct filter_options *options, const char *path);
// Prints the model's warnings, and closes its trace too.
void filter_close_model(struct model *model);

#endif
