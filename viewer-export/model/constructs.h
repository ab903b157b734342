// Turns OpenMP's calls into regions, worksharing constructs and tasks, with arrows from their origins.
#ifndef PARTRACE_MODEL_CONSTRUCTS_H
#define PARTRACE_MODEL_CONSTRUCTS_H

#include "viewer-export/model/stack.h"

struct constructs;

struct constructs *constructs_new(struct emitter *emitter);
void constructs_free(struct constructs *constructs);

// A call with this role is about to open.
void constructs_before_call(struct stack *stack, enum call_role role, uint64_t time);
// The call has just closed, and `departure` lies inside it. Returns whether it was one of OpenMP's; then its
// frame may be in use again.
bool constructs_after_call(struct constructs *constructs, struct stack *stack, struct model_call call,
                           struct model_point departure);

#endif
