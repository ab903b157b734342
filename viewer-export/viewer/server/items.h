// Single records, as the page gets them.
#ifndef PARTRACE_VIEWER_ITEMS_H
#define PARTRACE_VIEWER_ITEMS_H

#include "viewer-export/viewer/server/request.h"

void items_write(const struct request *request, const char *key, const struct lane *lane,
                 const struct record *record);
// As elements of an array: the states of that kind of lane that the thread is in at `time`, outermost first.
void items_write_open(const struct request *request, const struct index_thread *thread, enum lane_kind kind,
                      uint64_t time);

#endif
