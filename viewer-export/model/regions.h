// Named regions. Those of track 0 share the thread's tree with functions, although a program may begin one in
// a function that returns at once, such as a constructor, and end it in another. The region then keeps its
// times, and the helper is cut short. A helper that has children stays whole: then the region goes on as a
// new piece after it, or ends with it.
#ifndef PARTRACE_MODEL_REGIONS_H
#define PARTRACE_MODEL_REGIONS_H

#include "viewer-export/model/stack.h"

// One thread's open asides.
struct tracks {
  GHashTable *by_label; // null until the first
  GPtrArray *in_order;
};

void regions_begin(struct stack *stack, struct tracks *tracks, const struct trace_event *event);
void regions_end(struct stack *stack, struct tracks *tracks, const struct trace_event *event);
// Closes the innermost function, when it is not the top of the stack.
void regions_leave_function(struct stack *stack, uint64_t time);
// Emits the open asides as if they ended at `time`.
void regions_peek(const struct stack *stack, const struct tracks *tracks, uint64_t time);
// Closes the asides at `stack->now`, and frees the tracks.
void regions_finish(const struct stack *stack, struct tracks *tracks);

#endif
