// What one process has to do with others: its MPI events and named links, and the mail that it gets.
#ifndef PARTRACE_MODEL_TRAFFIC_H
#define PARTRACE_MODEL_TRAFFIC_H

#include "viewer-export/model/meetings.h"
#include "viewer-export/model/messages.h"
#include "viewer-export/model/stack.h"

struct traffic {
  struct emitter *emitter;
  GArray *const *sent; // of struct mail; the worker's
  uint64_t stop;       // some log has a gap from this time on, so nothing later can be paired
  struct outbox outbox;
  struct messages *messages; // null if the sink takes no links
  struct meetings *meetings;
  struct rendezvous *rendezvous; // null until the first remark, and unless the sink takes all meetings
  GHashTable *communicators;     // by id
  GHashTable *announced;         // the ids that any process has emitted; null if the processes are read apart
};

struct traffic traffic_start(struct emitter *emitter, GArray *const *sent, uint64_t stop);
// Takes any event inside a call. `members` keeps the pieces of the thread's current communicator.
void traffic_apply(struct traffic *traffic, struct stack *stack, const struct trace_event *event,
                   GArray **members);
// The call is about to close, at `time`.
void traffic_end_call(struct traffic *traffic, const struct stack_frame *frame, uint64_t time);
// Those that the model has.
uint32_t traffic_count_members(const struct traffic *traffic, uint64_t communicator);
void traffic_send_member(const struct traffic *traffic, struct mail member);
void traffic_add_link_end(struct traffic *traffic, const struct trace_event *event, struct model_point point);

void traffic_deliver(struct traffic *traffic, const struct mail *mail);
// Once all mail has been delivered.
void traffic_finish(struct traffic *traffic);

#endif
