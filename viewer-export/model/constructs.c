// A fork or a creation is logged before any thread can act on it, and is remembered until all have.
#include "viewer-export/model/constructs.h"

struct origin {
  uint64_t number;
  struct model_point point;
  uint64_t size;
  uint64_t missing_starts;
};

struct constructs {
  struct emitter *emitter;
  GHashTable *origins; // a set of struct origin
};

struct constructs *constructs_new(struct emitter *emitter) {
  struct constructs *constructs = g_new(struct constructs, 1);
  *constructs =
      (struct constructs){emitter, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
  return constructs;
}

void constructs_free(struct constructs *constructs) {
  g_hash_table_unref(constructs->origins);
  g_free(constructs);
}

static void remember(struct constructs *constructs, uint64_t number, struct model_point point,
                     uint64_t size) {
  struct origin origin = {number, point, size, size};
  g_hash_table_add(constructs->origins, g_memdup2(&origin, sizeof origin));
}

static struct stack_frame *open_construct(struct stack *stack, const struct trace_site *site,
                                          struct model_construct construct) {
  struct stack_frame *frame = stack_open(stack, MODEL_CONSTRUCT, site, 0);
  frame->state.construct = construct;
  frame->origin = (struct model_point){0};
  return frame;
}

static void link_origin(struct constructs *constructs, const struct stack_frame *frame) {
  const struct model_construct *construct = &frame->state.construct;
  if (frame->origin.thread)
    emit_link(constructs->emitter,
              &(struct model_link){construct->kind == MODEL_TASK ? MODEL_TASK_START : MODEL_FORK,
                                   frame->origin, point_in(frame, frame->state.begin + 1),
                                   .object = construct->number});
}

// Whether an arrow has to wait until the length of its construct is known.
static bool links_at_end(const struct constructs *constructs) {
  return constructs->emitter->model->filter.min_duration;
}

static void start(struct constructs *constructs, struct stack *stack, struct model_construct construct,
                  struct model_point here) {
  struct origin *origin = g_hash_table_lookup(constructs->origins, &construct.number);
  struct stack_frame *frame = open_construct(stack, origin ? origin->point.site : here.site, construct);
  stack_advance(stack, 0);
  if (!origin)
    return;
  frame->state.construct.size = origin->size;
  if (construct.kind == MODEL_TASK || construct.thread_number)
    frame->origin = origin->point;
  if (--origin->missing_starts == 0)
    g_hash_table_remove(constructs->origins, origin);
  if (!links_at_end(constructs))
    link_origin(constructs, frame);
}

static void finish(struct constructs *constructs, struct stack *stack, enum model_construct_kind kind) {
  struct stack_frame *frame = stack->top;
  while (frame && (frame->state.kind != MODEL_CONSTRUCT || frame->state.construct.kind != kind))
    frame = frame->outer;
  if (!frame)
    return;
  if (links_at_end(constructs) &&
      stack->now - frame->state.begin >= constructs->emitter->model->filter.min_duration)
    link_origin(constructs, frame);
  stack_close(stack, frame);
}

static void finish_worksharing(struct stack *stack, uint64_t time) {
  const struct model_state *top = &stack->top->state;
  if (top->kind != MODEL_CONSTRUCT || top->construct.kind == MODEL_REGION ||
      top->construct.kind == MODEL_TASK)
    return;
  stack_advance(stack, time);
  stack_close(stack, stack->top);
}

// A cancelled loop goes straight to its barrier.
void constructs_before_call(struct stack *stack, enum call_role role, uint64_t time) {
  if (role == ROLE_omp_barrier || role == ROLE_omp_barrier_tasks || role == ROLE_omp_join)
    finish_worksharing(stack, time);
}

bool constructs_after_call(struct constructs *constructs, struct stack *stack, struct model_call call,
                           struct model_point departure) {
  static const enum model_construct_kind worksharing[ROLE_COUNT] = {[ROLE_omp_loop] = MODEL_LOOP,
                                                                    [ROLE_omp_sections] = MODEL_SECTIONS,
                                                                    [ROLE_omp_single] = MODEL_SINGLE,
                                                                    [ROLE_omp_masked] = MODEL_MASKED};
  enum call_role role = call.function->role;
  uint64_t result = call.result > 0 ? (uint64_t)call.result : 0;
  switch (role) {
  case ROLE_omp_fork:
    remember(constructs, call.argument, departure, result);
    start(constructs, stack, (struct model_construct){MODEL_REGION, .number = call.argument}, departure);
    return true;
  case ROLE_omp_idle:
    if (result)
      start(constructs, stack, (struct model_construct){MODEL_REGION, result, .thread_number = call.argument},
            departure);
    return true;
  case ROLE_omp_loop:
  case ROLE_omp_sections:
  case ROLE_omp_single:
  case ROLE_omp_masked:
    if (!call.result)
      open_construct(stack, departure.site,
                     (struct model_construct){worksharing[role], .size = call.argument});
    return true;
  case ROLE_omp_chunk:
  case ROLE_omp_work_end:
    if (role == ROLE_omp_work_end || call.result < 0)
      finish_worksharing(stack, 0);
    return true;
  case ROLE_omp_task_end:
    finish(constructs, stack, MODEL_TASK);
    return true;
  case ROLE_omp_task_create:
    remember(constructs, call.argument, departure, 1);
    break;
  case ROLE_omp_join:
    if (!call.result)
      finish(constructs, stack, MODEL_REGION);
    break;
  case ROLE_omp_barrier:
  case ROLE_omp_barrier_tasks:
  case ROLE_omp_task_wait:
  case ROLE_omp_task_yield:
  case ROLE_omp_group_end:
    break;
  default:
    return false;
  }
  if (result)
    start(constructs, stack, (struct model_construct){MODEL_TASK, .number = result}, departure);
  return true;
}
