// Links leave a call 1 ns after its begin and arrive 1 ns before its end, so a call lasts at least 2 ns.
#include "viewer-export/model/timeline.h"

static const struct trace_site *current_site(const struct timeline *timeline) {
  const struct stack_frame *top = timeline->stack.top;
  return (top->innermost_call ? top->innermost_call : top)->state.site;
}

static struct model_point departure_from(const struct stack_frame *frame) {
  return point_in(frame, frame->state.begin + 1);
}

static struct timeline *find_sibling(const struct timeline *timeline, uint64_t number) {
  return g_hash_table_lookup(timeline->shared->by_thread,
                             trace_find_thread(timeline->thread->recorded->process, number));
}

// A thread may start before its creator has logged the spawn. Its own ends borrow the other end's site.
static void link_creation(struct timeline *child) {
  if (!child->creation.thread || !child->start.thread)
    return;
  child->start.site = child->creation.site;
  emit_link(&child->shared->emitter,
            (struct model_link){.kind = MODEL_CREATION, .from = child->creation, .to = child->start});
}

static void link_join(const struct timeline *timeline, uint64_t number, struct model_point arrival) {
  struct timeline *joined = find_sibling(timeline, number);
  if (!joined || !joined->end.thread)
    return;
  joined->end.site = arrival.site;
  emit_link(&timeline->shared->emitter,
            (struct model_link){.kind = MODEL_JOIN, .from = joined->end, .to = arrival});
}

static struct stack_frame *open_call(struct timeline *timeline, const struct trace_event *event,
                                     uint64_t site, uint64_t call, uint64_t object, uint64_t argument) {
  const struct trace_call *function = trace_find_call(event->process, call);
  constructs_before_call(&timeline->stack, function->role, event->time);
  struct stack_frame *frame =
      stack_open(&timeline->stack, MODEL_CALL, trace_find_site(event->process, site), event->time);
  frame->state.call = (struct model_call){function, .object = object, .argument = argument};
  stack_advance(&timeline->stack, 0);
  if (frame->state.call.function->role != ROLE_internal) {
    timeline->last_call = frame->state.call.function;
    timeline->last_call_site = frame->state.site;
  }
  return frame;
}

// Other threads may see a release before its call has ended.
static void release_early(const struct timeline *timeline, struct stack_frame *frame) {
  struct locks *locks = timeline->shared->locks;
  const struct model_call *call = &frame->state.call;
  switch (call->function->role) {
  case ROLE_unlock:
  case ROLE_read_write_unlock:
  case ROLE_condition_wait:
    frame->has_released = locks_is_held_by(locks, call->object, timeline->thread);
    if (frame->has_released)
      locks_release(locks, call->object, departure_from(frame));
    break;
  case ROLE_semaphore_post:
    frame->has_released = true;
    locks_post(locks, call->object, departure_from(frame));
    break;
  default:
    break;
  }
}

static void close_call(struct timeline *timeline, struct stack_frame *frame, uint64_t time, int64_t result) {
  struct locks *locks = timeline->shared->locks;
  enum call_role role = frame->state.call.function->role;
  uint64_t object = frame->state.call.object;
  struct model_point departure = departure_from(frame);
  struct model_point arrival = point_in(frame, stack_advance(&timeline->stack, time) - 1);
  frame->state.call.result = result;
  stack_close(&timeline->stack, frame);

  if (constructs_after_call(timeline->shared->constructs, &timeline->stack, frame->state.call, departure))
    return;
  if (role == ROLE_condition_wait && frame->has_released)
    locks_acquire(locks, object, false, arrival);
  if (result != 0 || frame->has_released)
    return;
  switch (role) {
  case ROLE_lock:
  case ROLE_write_lock:
  case ROLE_read_lock:
    locks_acquire(locks, object, role == ROLE_read_lock, arrival);
    break;
  case ROLE_unlock:
  case ROLE_read_write_unlock:
    locks_release(locks, object, departure);
    break;
  case ROLE_semaphore_wait:
    locks_take(locks, object, arrival);
    break;
  case ROLE_semaphore_post:
    locks_post(locks, object, departure);
    break;
  case ROLE_thread_join:
    link_join(timeline, frame->state.call.argument, arrival);
    break;
  default:
    break;
  }
}

static void add_transfer(struct timeline *timeline, const struct trace_event *event) {
  const struct event_transfer *transfer = &event->as.transfer;
  GArray *sources = g_array_set_size(timeline->shared->sources, 0);
  for (size_t i = 0; i < transfer->edges.count; i++) {
    const struct trace_thread *source = trace_find_edge_thread(event->process, transfer->edges.items[i]);
    if (source)
      g_array_append_val(sources, source->number);
  }
  struct stack_frame *frame =
      stack_open(&timeline->stack, MODEL_TRANSFER, trace_find_site(event->process, transfer->site),
                 event->time - MIN(event->time, transfer->wait_time));
  frame->state.transfer = (struct model_transfer){transfer->address, transfer->lines, transfer->is_write,
                                                  (void *)sources->data, sources->len};
  stack_advance(&timeline->stack, event->time);
  stack_close(&timeline->stack, frame);
}

static void add_members(struct timeline *timeline, const struct event_mpi_communicator *piece) {
  struct timelines *shared = timeline->shared;
  if (!timeline->members)
    timeline->members = g_array_new(false, false, sizeof(int64_t));
  GArray *members = timeline->members;
  g_array_set_size(members, MIN(members->len, piece->first));
  g_array_append_vals(members, piece->members.items, piece->members.count);
  const struct model_sink *sink = shared->emitter.sink;
  if (members->len == piece->size && sink->communicator &&
      g_hash_table_add(shared->communicators, GSIZE_TO_POINTER(piece->communicator)))
    sink->communicator(sink->context, &(struct model_communicator){piece->communicator, (void *)members->data,
                                                                   members->len, piece->second_group});
}

static void add_traffic(struct model_traffic *traffic, int64_t peer, int64_t tag, uint64_t bytes) {
  if (peer >= 0)
    *traffic = (struct model_traffic){traffic->messages + 1, traffic->bytes + bytes, peer, tag};
}

static void apply_to_call(struct timeline *timeline, struct stack_frame *frame,
                          const struct trace_event *event) {
  struct messages *messages = timeline->shared->messages;
  struct model_call *call = &frame->state.call;
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_end:
    close_call(timeline, frame, event->time, as->end.result);
    break;
  case EVENT_condition:
    call->condition = as->condition.address;
    break;
  case EVENT_spawn: {
    struct timeline *child = find_sibling(timeline, as->spawn.thread);
    if (child) {
      child->creation = departure_from(frame);
      link_creation(child);
    }
    break;
  }
  case EVENT_mpi_communicator:
    add_members(timeline, &as->mpi_communicator);
    break;
  case EVENT_mpi_collective:
    call->is_collective = true;
    call->communicator = as->mpi_collective.communicator;
    call->collective = as->mpi_collective;
    break;
  case EVENT_mpi_send:
    call->communicator = as->mpi_send.communicator;
    add_traffic(&call->sent, as->mpi_send.peer, as->mpi_send.tag, as->mpi_send.bytes);
    messages_send(messages, &as->mpi_send, point_in(frame, stack_advance(&timeline->stack, event->time)));
    break;
  case EVENT_mpi_post:
    call->communicator = as->mpi_post.communicator;
    call->posted = (struct model_traffic){call->posted.messages + 1, call->posted.bytes + as->mpi_post.bytes,
                                          as->mpi_post.peer, as->mpi_post.tag};
    messages_post(messages, &as->mpi_post, point_in(frame, event->time));
    break;
  case EVENT_mpi_match:
    if (as->mpi_match.source == -1)
      messages_receive(messages, &(struct event_mpi_receive){as->mpi_match.request, .peer = -1},
                       point_in(frame, event->time));
    break;
  case EVENT_mpi_receive:
    add_traffic(&call->received, as->mpi_receive.peer, as->mpi_receive.tag, as->mpi_receive.bytes);
    messages_receive(messages, &as->mpi_receive,
                     point_in(frame, stack_advance(&timeline->stack, event->time)));
    break;
  default:
    break;
  }
}

static void add_instant(struct timeline *timeline, uint64_t time, struct model_instant instant) {
  instant.thread = timeline->thread;
  instant.time = stack_advance(&timeline->stack, time);
  if (!instant.site)
    instant.site = current_site(timeline);
  emit_instant(&timeline->shared->emitter, instant);
}

void timeline_apply(struct timeline *timeline, const struct trace_event *event) {
  struct stack *stack = &timeline->stack;
  const union event_fields *as = &event->as;
  stack->event = event->index;
  switch (event->kind) {
  case EVENT_estimated_enter:
    stack_open(stack, MODEL_FUNCTION, trace_find_site(event->process, as->estimated_enter.function),
               event->time)
        ->state.is_estimate = true;
    break;
  case EVENT_enter:
    stack_open(stack, MODEL_FUNCTION, trace_find_site(event->process, as->enter.function), event->time);
    break;
  case EVENT_leave:
    if (stack->top->innermost_function) {
      stack_advance(stack, event->time);
      stack_close(stack, stack->top->innermost_function);
    }
    break;
  case EVENT_call:
    close_call(timeline,
               open_call(timeline, event, as->call.site, as->call.call, as->call.object, as->call.argument),
               event->time, as->call.result);
    break;
  case EVENT_begin:
    release_early(timeline, open_call(timeline, event, as->begin.site, as->begin.call, as->begin.object,
                                      as->begin.argument));
    break;
  case EVENT_transfer:
    add_transfer(timeline, event);
    break;
  case EVENT_polls:
    add_instant(timeline, event->time,
                (struct model_instant){MODEL_POLLS, .site = timeline->last_call_site,
                                       .value = as->polls.count, .call = timeline->last_call});
    break;
  case EVENT_signal:
    add_instant(timeline, event->time, (struct model_instant){MODEL_SIGNAL, .value = as->signal.signal});
    break;
  case EVENT_fault:
    add_instant(timeline, event->time, (struct model_instant){MODEL_SIGNAL, .value = as->fault.signal});
    break;
  case EVENT_thread_start:
    timeline->start = point_in(stack->top, stack->now);
    link_creation(timeline);
    break;
  case EVENT_resume:
    stack_unwind(stack);
    locks_abandon(timeline->shared->locks, timeline->thread, stack->now);
    break;
  case EVENT_to_tail:
    if (event->index + 1 < event->thread->event_count)
      break;
    __attribute__((fallthrough));
  case EVENT_thread_end:
    stack_advance(stack, event->time);
    stack_unwind(stack);
    timeline->end = (struct model_point){timeline->thread, .since = stack->now, .time = stack->now};
    break;
  default:
    if (stack->top->innermost_call)
      apply_to_call(timeline, stack->top->innermost_call, event);
  }
}

void timeline_finish(struct timeline *timeline) {
  struct stack *stack = &timeline->stack;
  // The last thread runs the exit handlers after its end.
  if (!timeline->end.thread || timeline->end.time < stack->now)
    stack_advance(stack, timeline->thread->recorded->process->last_time);
  locks_abandon(timeline->shared->locks, timeline->thread, stack->now);
  stack_finish(stack);
  g_clear_pointer(&timeline->members, g_array_unref);
}
