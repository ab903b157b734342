// Events by their names, RANK.THREAD:INDEX.
#ifndef PARTRACE_VIEWER_EVENTS_H
#define PARTRACE_VIEWER_EVENTS_H

#include "viewer-export/trace/cursor.h"
#include "viewer-export/viewer/server/request.h"

struct named_event {
  size_t thread; // in the index
  uint64_t index;
};

// Reads the parameter `event`, and refuses the request unless the trace has that event.
struct named_event events_parse(struct request *request);

// Remembers how far one thread's log was read. It starts as zeros.
struct event_clock {
  struct trace_cursor *cursor;
  uint64_t events;
  uint64_t time;
};

uint64_t events_find_time(struct event_clock *clock, const struct trace_thread *thread, uint64_t index);
void events_clear_clock(struct event_clock *clock);

#endif
