// An export is encoded in parts, which share nothing, and is then assembled by its format's `write`.
// A part holds whole processes. How a trace is divided depends on the trace alone, and so does the result.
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
  uint32_t number;        // from 0; makes ids unique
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

#endif
