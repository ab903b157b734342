// The MPI calls, other than blocking collectives and messages, in which a rank can wait for another: the
// completion of a nonblocking collective, the creation of a communicator, and the synchronisation of a
// window. The remarks around the calls say whom they meet. Each becomes a member of a model_collective.
#ifndef PARTRACE_MODEL_RENDEZVOUS_H
#define PARTRACE_MODEL_RENDEZVOUS_H

#include "viewer-export/model/traffic.h"

// What one thread's remarks say about its next or open call. Zeroed at first.
struct remarks {
  uint64_t scope; // 0 unless it is a meeting
  uint64_t request;
  int64_t root;
  GArray *peers; // of int64_t; may be null
  bool is_exclusive;
  uint64_t ticket;
  struct model_point last_call; // at its end
};

void rendezvous_free(struct rendezvous *rendezvous);

// Makes `traffic->rendezvous` if it is needed.
void rendezvous_take_remark(struct traffic *traffic, struct remarks *remarks,
                            const struct trace_event *event);
// A call is about to close, at `time`.
void rendezvous_end_call(struct rendezvous *rendezvous, struct remarks *remarks,
                         const struct stack_frame *frame, uint64_t time);

#endif
