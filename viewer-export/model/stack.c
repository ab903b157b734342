// Turns a thread's openings and closings into complete, properly nested states.
#include "viewer-export/model/stack.h"

static bool is_shown(const struct stack *stack, const struct model_state *state) {
  // All but the first only delimit a construct, which is shown instead.
  static const bool is_hidden[ROLE_COUNT] = {
      [ROLE_internal] = true,    [ROLE_omp_loop] = true,   [ROLE_omp_sections] = true,
      [ROLE_omp_single] = true,  [ROLE_omp_masked] = true, [ROLE_omp_work_end] = true,
      [ROLE_omp_task_end] = true};
  return state->kind != MODEL_CALL || !is_hidden[state->call.function->role] ||
         (state->call.function->role == ROLE_internal && stack->emitter->sink->takes_internal_calls);
}

void stack_start(struct stack *stack, const struct emitter *emitter, const struct model_thread *thread) {
  const struct trace_thread *recorded = thread->recorded;
  *stack = (struct stack){emitter, g_new0(struct stack_frame, 1), .now = recorded->first_time};
  stack->top->state = (struct model_state){
      MODEL_LIFE, .thread = thread, .site = trace_find_site(recorded->process, 0), .begin = stack->now};
}

struct stack_frame *stack_open(struct stack *stack, enum model_state_kind kind, const struct trace_site *site,
                               uint64_t time) {
  struct stack_frame *outer = stack->top;
  if (!outer->inner) {
    outer->inner = g_new0(struct stack_frame, 1);
    outer->inner->outer = outer;
    outer->inner->state = (struct model_state){
        .depth = outer->state.depth + 1, .thread = outer->state.thread, .parent = &outer->state};
  }
  struct stack_frame *frame = stack->top = outer->inner;
  frame->state.kind = kind;
  frame->state.is_unfinished = frame->state.is_estimate = false;
  frame->state.event = stack->event;
  enum model_state_kind around = outer->state.kind;
  frame->state.surrounding = around == MODEL_LIFE || (around == MODEL_CALL && is_shown(stack, &outer->state))
                                 ? &outer->state
                                 : outer->state.surrounding;
  frame->state.site = site;
  frame->state.begin = stack_advance(stack, time);
  frame->innermost_call = kind == MODEL_CALL ? frame : outer->innermost_call;
  frame->innermost_function = kind == MODEL_FUNCTION ? frame : outer->innermost_function;
  frame->innermost_region = kind == MODEL_NAMED ? frame : outer->innermost_region;
  frame->has_released = frame->has_ended = false;
  return frame;
}

static void close_top(struct stack *stack) {
  struct model_state *state = &stack->top->state;
  state->end = stack->last_end = stack->now;
  if (is_shown(stack, state))
    emit_state(stack->emitter, state);
  stack->top = stack->top->outer;
}

static void abandon_top(struct stack *stack) {
  stack->top->state.is_unfinished = !stack->top->has_ended;
  close_top(stack);
}

void stack_close(struct stack *stack, struct stack_frame *frame) {
  while (stack->top != frame)
    abandon_top(stack);
  do
    close_top(stack);
  while (stack->top->has_ended);
}

void stack_unwind(struct stack *stack) {
  while (stack->top->outer)
    abandon_top(stack);
}

void stack_peek(const struct stack *stack, uint64_t time, bool has_ended) {
  for (const struct stack_frame *frame = stack->top; frame; frame = frame->outer) {
    struct model_state state = frame->state;
    state.end = time;
    state.is_unfinished = !has_ended;
    if (is_shown(stack, &state))
      emit_state(stack->emitter, &state);
  }
}

void stack_finish(struct stack *stack) {
  stack_unwind(stack);
  struct stack_frame *frame = stack->top;
  close_top(stack);
  while (frame) {
    struct stack_frame *inner = frame->inner;
    g_free(frame);
    frame = inner;
  }
}
