// Interprets the events of a process and its threads. What a wrapped call means follows from its role.
#ifndef PARTRACE_MODEL_TIMELINE_H
#define PARTRACE_MODEL_TIMELINE_H

#include "viewer-export/model/constructs.h"
#include "viewer-export/model/counters.h"
#include "viewer-export/model/locks.h"
#include "viewer-export/model/regions.h"
#include "viewer-export/model/rendezvous.h"

enum { TIMELINES_REMEMBERED = 64 };

// What a recorded number stood for, the last time that one with its low bits was looked up.
struct remembered {
  uint64_t number;
  const void *meaning;
};

struct timeline {
  struct timelines *shared;
  struct stack stack;
  const struct model_thread *thread;
  const struct trace_site *last_call_site;
  const struct trace_call *last_call;
  // A point's thread is null until it has happened.
  struct model_point creation;
  struct model_point start;
  struct model_point end;
  struct tracks tracks;
  struct remarks remarks;
  GArray *members; // of int64_t: the communicator that is being described, or null
};

// What the timelines of one process share.
struct timelines {
  struct emitter emitter;
  struct traffic traffic;
  struct locks *locks;
  struct constructs *constructs;
  struct counters counters;
  struct timeline *threads; // by position
  GArray *sources;          // of uint32_t, for the current transfer
  struct remembered sites[TIMELINES_REMEMBERED];
  struct remembered calls[TIMELINES_REMEMBERED];
};

// Events must come in order of time, over a process's timelines, except for those that concern only their
// own.
void timeline_apply(struct timeline *timeline, const struct trace_event *event);
static inline bool timeline_is_private(enum event_kind kind) {
  return kind == EVENT_enter || kind == EVENT_leave || kind == EVENT_estimated_enter ||
         kind == EVENT_region_begin || kind == EVENT_region_end || kind == EVENT_mark || kind == EVENT_flush;
}
// Whether the begin of this call is such an event too.
bool timeline_begins_privately(const struct timeline *timeline, uint64_t call);
// Emits what timeline_finish would, and changes nothing. Only the life of a thread that has ended is
// finished.
void timeline_peek(const struct timeline *timeline);
// Closes what is open: at the thread's end, or else at its process's last known time.
void timeline_finish(struct timeline *timeline);

#endif
