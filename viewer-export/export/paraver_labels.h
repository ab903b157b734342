// Gives numbers to the names in a Paraver trace, and writes the .pcf and .row files that explain them.
#ifndef PARTRACE_EXPORT_PARAVER_LABELS_H
#define PARTRACE_EXPORT_PARAVER_LABELS_H

#include "viewer-export/export/extrae.h"
#include "viewer-export/export/output.h"
#include "viewer-export/model/model.h"

struct paraver_site {
  uint32_t function;
  uint32_t line;
};

struct paraver_labels;

struct paraver_labels *paraver_labels_new(const struct trace *trace);
void paraver_labels_free(struct paraver_labels *labels);

struct paraver_site paraver_labels_site(struct paraver_labels *labels, const struct trace_site *site);
// Its value is never 0.
const struct extrae_call *paraver_labels_call(struct paraver_labels *labels, const struct trace_call *call);
uint32_t paraver_labels_notice(struct paraver_labels *labels, const char *text);
// These two give a type. A hold's line has the next one.
uint32_t paraver_labels_counter(struct paraver_labels *labels, const char *name);
uint32_t paraver_labels_hold(struct paraver_labels *labels, uint32_t slot);

void paraver_labels_write(const struct paraver_labels *labels, struct output *output);
// Writes a name as the rest of a line.
void paraver_labels_write_name(struct output *output, const char *name);

#endif
