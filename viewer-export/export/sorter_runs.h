// The sorter's file of sorted runs, and their merge. Among equal keys, the earlier run comes first.
#ifndef PARTRACE_EXPORT_SORTER_RUNS_H
#define PARTRACE_EXPORT_SORTER_RUNS_H

#include "viewer-export/export/sorter.h"

struct sorter_runs;

struct sorter_runs *sorter_runs_new(const char *folder, GError **error);
void sorter_runs_free(struct sorter_runs *runs);
// Takes whole records, back to back.
void sorter_runs_add(struct sorter_runs *runs, const uint8_t *records, size_t size);
const struct sorter_record *sorter_runs_next(struct sorter_runs *runs);

#endif
