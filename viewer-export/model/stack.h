// The open states of one thread, and its clock, which never gives the same time twice.
#ifndef PARTRACE_MODEL_STACK_H
#define PARTRACE_MODEL_STACK_H

#include "viewer-export/model/emit.h"

struct stack_frame {
  struct stack_frame *outer;
  struct stack_frame *inner;          // kept for reuse once it is closed
  struct stack_frame *innermost_call; // this frame or an outer one; null if there is none
  struct stack_frame *innermost_function;
  struct stack_frame *innermost_region; // a MODEL_NAMED
  bool has_released;                    // the call let go of its object when it began
  bool has_ended;                       // the region closes as soon as what is inside it has
  struct model_state state;
  union {
    struct model_point
        origin;       // of a region or a task: its fork or creation; without a thread if there is none
    uint64_t request; // of a call's last send
  };
};

struct stack {
  const struct emitter *emitter;
  struct stack_frame *top; // null before stack_start and after stack_finish
  uint64_t now;
  uint64_t last_end; // of any state
  uint64_t event;    // the index of the one being applied
};

static inline uint64_t stack_advance(struct stack *stack, uint64_t time) {
  stack->now = MAX(stack->now + 1, time);
  return stack->now;
}

static inline struct model_point point_in(const struct stack_frame *frame, uint64_t time) {
  const struct model_state *state = &frame->state;
  return (struct model_point){state->thread,
                              state->site,
                              state->begin,
                              time,
                              state->begin,
                              state->event,
                              state->kind == MODEL_CALL ? state->call.function : NULL};
}

// Opens the thread's life.
void stack_start(struct stack *stack, const struct emitter *emitter, const struct model_thread *thread);
// The caller fills in the state's details.
struct stack_frame *stack_open(struct stack *stack, enum model_state_kind kind, const struct trace_site *site,
                               uint64_t time);
// Closes the frame at `stack->now`, and first, as unfinished, those inside it.
void stack_close(struct stack *stack, struct stack_frame *frame);
// Closes everything but the life, as unfinished.
void stack_unwind(struct stack *stack);
// Emits the open states as if they ended at `time`, unfinished but for a life that has ended.
void stack_peek(const struct stack *stack, uint64_t time, bool has_ended);
// Closes the life too, and frees the frames.
void stack_finish(struct stack *stack);

#endif
