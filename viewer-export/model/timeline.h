// Interprets the events of threads. What a wrapped call means follows from its role.
#ifndef PARTRACE_MODEL_TIMELINE_H
#define PARTRACE_MODEL_TIMELINE_H

#include "viewer-export/model/constructs.h"
#include "viewer-export/model/locks.h"
#include "viewer-export/model/messages.h"
#include "viewer-export/model/stack.h"
#include "viewer-export/trace/cursor.h"

// What the timelines of one reading share.
struct timelines {
  struct emitter emitter;
  struct locks *locks;
  struct constructs *constructs;
  struct messages *messages;
  GHashTable *by_thread;     // struct timeline by struct trace_thread
  GHashTable *communicators; // the set of ids that were emitted
  GArray *sources;           // of uint32_t, for the current transfer
};

struct timeline {
  struct timelines *shared;
  const struct model_thread *thread;
  struct stack stack;
  // A point's thread is null until it has happened.
  struct model_point creation;
  struct model_point start;
  struct model_point end;
  const struct trace_site *last_call_site;
  const struct trace_call *last_call;
  GArray *members; // of int64_t: the communicator that is being described, or null
};

// Events must come in order of time, over all timelines.
void timeline_apply(struct timeline *timeline, const struct trace_event *event);
// Closes what is open: at the thread's end, or else at its process's last known time.
void timeline_finish(struct timeline *timeline);

#endif
