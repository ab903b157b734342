// An export is encoded in parts, one for each worker, and is then assembled by its format's `write`. A part
// holds whole processes. The result is the same for any number of parts, as long as an encoder keeps no state
// but for single threads or processes.
#ifndef PARTRACE_EXPORT_PARTS_H
#define PARTRACE_EXPORT_PARTS_H

#include "viewer-export/export/export.h"
#include "viewer-export/export/output.h"
#include "viewer-export/export/sorter.h"

// What the assembly must know before it sees the parts' bytes.
struct part_totals {
  uint64_t left_out; // items that the format cannot show; the parts' sum
  uint64_t end;      // the latest time that was written; the parts' maximum
};

struct part {
  struct model *model;    // lists all threads, also those of other parts
  struct output *stream;  // unless the format is sorted
  struct sorter *records; // if it is. They hold no pointers, since they may go to another machine
  struct part_totals totals;
  GError **error;
};

// Gives the part's items to the sink.
void part_read(struct part *part, const struct model_sink *sink);

// Appends the parts' streams, in their order.
struct part_totals parts_append(struct model *model, const struct export_format *format,
                                struct output *output);
// Adds the parts' records; among equal keys, in the parts' order.
struct part_totals parts_sort(struct model *model, const struct export_format *format, struct sorter *records,
                              GError **error);
// What a helper under mpirun does in place of `write`. Returns only if the format has no parts.
void parts_help(struct model *model, const struct export_format *format, GError **error);

#endif
