// The whole model is one part.
#include "viewer-export/export/parts.h"

void part_read(struct part *part, const struct model_sink *sink) {
  model_read(part->model, sink, part->error);
}

struct part_totals parts_append(struct model *model, const struct export_format *format,
                                struct output *output) {
  struct part part = {model, .stream = output, .error = output->error};
  format->encode(&part);
  return part.totals;
}

struct part_totals parts_sort(struct model *model, const struct export_format *format, struct sorter *records,
                              GError **error) {
  struct part part = {model, .records = records, .error = error};
  format->encode(&part);
  return part.totals;
}
