// Reads one stream's events in order, through the description that the trace itself carries.
#ifndef PARTRACE_TRACE_CURSOR_H
#define PARTRACE_TRACE_CURSOR_H

#include "viewer-export/trace/trace.h"

enum { TRACE_MAX_FIELDS = 64 };

struct trace_field {
  const char *name;
  enum field_type type;
  int offset; // in `union event_fields`; -1 if this release does not know the field
};

// An event kind as the trace describes it.
struct trace_kind {
  const char *name;
  enum event_kind known_as; // EVENT_KIND_COUNT if this release does not know it
  struct trace_field *fields;
  size_t field_count;
};

union trace_value {
  uint64_t number;
  int64_t integer;
  struct bytes bytes;
  struct list list;
  struct edges edges;
};

struct trace_event {
  const struct trace_process *process;
  const struct trace_thread *thread; // null in the process stream
  uint64_t index;                    // counts the stream's events from 0
  uint64_t time;                     // since the job's start
  uint32_t size;                     // of its encoding, before compression
  enum event_kind kind;              // EVENT_KIND_COUNT if this release does not know it
  union event_fields as;             // fields that the trace lacks are zero

  // The same event as recorded, unknown parts included: one value for each field of the description.
  const struct trace_kind *description;
  union trace_value values[TRACE_MAX_FIELDS];
};

struct trace_cursor;

// A null `thread` stands for the process stream. A cursor holds one frame, of at most 128 KiB.
struct trace_cursor *trace_cursor_open(const struct trace_process *process,
                                       const struct trace_thread *thread);
// Null at the end, and on failure, which sets `error`. The event lasts until the next call.
const struct trace_event *trace_cursor_next(struct trace_cursor *cursor, GError **error);
void trace_cursor_close(struct trace_cursor *cursor);

#endif
