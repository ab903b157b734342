// Writes items as the events of a log.
#ifndef PARTRACE_IMPORT_EVENTS_H
#define PARTRACE_IMPORT_EVENTS_H

#include "viewer-export/import/items.h"

struct event_target {
  struct import_process *process;
  int64_t thread; // or COMPOSER_PROCESS
  uint64_t time;
};

// `joined` is the thread that a call joins, or null.
void events_write_begin(struct event_target target, const struct import_item *begin,
                        const struct import_thread *joined);
void events_write_end(struct event_target target, const struct import_item *begin);
// Any item that opens and closes nothing.
void events_write_point(struct event_target target, const struct import_item *item);
// Describes the process's communicators, in a call that views do not show.
void events_write_communicators(struct event_target target);

#endif
