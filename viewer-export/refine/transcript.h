// Copies one stream to a new log event by event, and adds events on the way. It works in the recorded clock
// and with the recording's own description of events. The first failure sets the error and ends the stream.
#ifndef PARTRACE_REFINE_TRANSCRIPT_H
#define PARTRACE_REFINE_TRANSCRIPT_H

#include "viewer-export/trace/composer.h"
#include "viewer-export/trace/stream.h"

struct transcript {
  struct composer *composer;
  GError **error;
  struct stream stream;
  uint64_t time; // of the event that was read last
  struct stream_output output;
  guint numbers[EVENT_KIND_COUNT]; // of the kinds in the recording, once needed
};

bool transcript_has_kind(const struct trace_process *process, enum event_kind kind);

// A null `thread` stands for the process stream.
struct transcript *transcript_open(struct composer *composer, const struct trace_process *process,
                                   const struct trace_thread *thread, GError **error);
void transcript_close(struct transcript *transcript);

// Null at the end. The event lasts until the next one is read.
const struct trace_event *transcript_read(struct transcript *transcript);
// Writes the event that was read last.
void transcript_copy(struct transcript *transcript);
// `fields` is the kind's struct. A kind that the recording does not describe is left out.
void transcript_add(struct transcript *transcript, uint64_t time, enum event_kind kind, const void *fields);

#endif
