// Sorts lines by a key in a fixed amount of memory. Lines with equal keys keep their order.
#ifndef PARTRACE_EXPORT_SORTER_H
#define PARTRACE_EXPORT_SORTER_H

#include "viewer-export/export/output.h"

enum { SORTER_MAX_LINE = 512 };

struct sorter;

// What does not fit in memory goes to a nameless file in `folder`. The first failure sets `error`.
struct sorter *sorter_new(const char *folder, GError **error);
// Gives room for one line; sorter_add then takes the bytes up to `end`.
char *sorter_reserve(struct sorter *sorter);
void sorter_add(struct sorter *sorter, uint64_t key, const char *end);
// Writes the lines, and frees the sorter.
void sorter_finish(struct sorter *sorter, struct output *output);

#endif
