// The .pcf and .row files beside a Paraver trace. Both are optional, and Paraver skips what it cannot read
// in them, so this does too.
#ifndef PARTRACE_IMPORT_PARAVER_LABELS_H
#define PARTRACE_IMPORT_PARAVER_LABELS_H

#include "viewer-export/import/staging.h"

struct prv_type_labels {
  const char *name;
  GHashTable *values; // texts by value; shared by the types of a block
};

enum prv_level { PRV_NODES, PRV_TASKS, PRV_THREADS, PRV_LEVELS };

struct prv_labels {
  GHashTable *states;          // texts by number
  GHashTable *types;           // struct prv_type_labels by number
  GPtrArray *rows[PRV_LEVELS]; // texts
};

void prv_labels_read(struct prv_labels *labels, struct staging *staging, const char *trace_path);
void prv_labels_free(struct prv_labels *labels);
// These two give null if there is none.
const char *prv_labels_row(const struct prv_labels *labels, enum prv_level level, uint64_t index);
const char *prv_labels_value(const struct prv_labels *labels, int64_t type, int64_t value);

#endif
