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
  const struct model_thread *sibling =
      model_find_thread(timeline->shared->emitter.model, timeline->thread->rank, number);
  return sibling ? &timeline->shared->threads[sibling->position] : NULL;
}

static const struct trace_site *find_site(const struct timeline *timeline, uint64_t number) {
  struct remembered *last = &timeline->shared->sites[number % TIMELINES_REMEMBERED];
  if (!last->meaning || last->number != number)
    *last = (struct remembered){number, trace_find_site(timeline->shared->emitter.process, number)};
  return last->meaning;
}

static const struct trace_call *find_call(const struct timeline *timeline, uint64_t number) {
  struct remembered *last = &timeline->shared->calls[number % TIMELINES_REMEMBERED];
  if (!last->meaning || last->number != number)
    *last = (struct remembered){number, trace_find_call(timeline->shared->emitter.process, number)};
  return last->meaning;
}

// A thread may start before its creator has logged the spawn. Its own ends borrow the other end's site.
static void link_creation(struct timeline *child) {
  if (!child->creation.thread || !child->start.thread)
    return;
  child->start.site = child->creation.site;
  emit_link(&child->shared->emitter,
            &(struct model_link){.kind = MODEL_CREATION, .from = child->creation, .to = child->start});
}

static void link_join(const struct timeline *timeline, uint64_t number, struct model_point arrival) {
  struct timeline *joined = find_sibling(timeline, number);
  if (!joined || !joined->end.thread)
    return;
  joined->end.site = arrival.site;
  emit_link(&timeline->shared->emitter,
            &(struct model_link){.kind = MODEL_JOIN, .from = joined->end, .to = arrival});
}

static struct stack_frame *open_call(struct timeline *timeline, const struct trace_event *event,
                                     uint64_t site, uint64_t call, uint64_t object, uint64_t argument) {
  const struct trace_call *function = find_call(timeline, call);
  constructs_before_call(&timeline->stack, function->role, event->time);
  struct stack_frame *frame =
      stack_open(&timeline->stack, MODEL_CALL, find_site(timeline, site), event->time);
  frame->state.call = (struct model_call){function, .object = object, .argument = argument};
  stack_advance(&timeline->stack, 0);
  if (frame->state.call.function->role != ROLE_internal) {
    timeline->last_call = frame->state.call.function;
    timeline->last_call_site = frame->state.site;
  }
  return frame;
}

bool timeline_begins_privately(const struct timeline *timeline, uint64_t call) {
  enum call_role role = find_call(timeline, call)->role;
  return role != ROLE_unlock && role != ROLE_read_write_unlock && role != ROLE_condition_wait &&
         role != ROLE_semaphore_post && role < ROLE_omp_fork;
}

// Other threads may see a release before its call has ended.
static void release_early(const struct timeline *timeline, struct stack_frame *frame) {
  struct locks *locks = timeline->shared->locks;
  const struct model_call *call = &frame->state.call;
  switch (call->object ? call->function->role : ROLE_other) {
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
  if (frame->state.call.communicator || frame->state.call.sent.messages)
    traffic_end_call(&timeline->shared->traffic, frame, timeline->stack.now);
  if (timeline->shared->traffic.rendezvous)
    rendezvous_end_call(timeline->shared->traffic.rendezvous, &timeline->remarks, frame, timeline->stack.now);
  stack_close(&timeline->stack, frame);

  // OpenMP's roles are the last.
  if (role >= ROLE_omp_fork &&
      constructs_after_call(timeline->shared->constructs, &timeline->stack, frame->state.call, departure))
    return;
  if (role == ROLE_condition_wait && frame->has_released)
    locks_acquire(locks, object, false, arrival);
  // An imported trace may not say which lock it was.
  if (result != 0 || frame->has_released || (!object && role != ROLE_thread_join))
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
      stack_open(&timeline->stack, MODEL_TRANSFER, find_site(timeline, transfer->site),
                 event->time - MIN(event->time, transfer->wait_time));
  frame->state.transfer = (struct model_transfer){transfer->address, transfer->lines, transfer->is_write,
                                                  (void *)sources->data, sources->len};
  stack_advance(&timeline->stack, event->time);
  stack_close(&timeline->stack, frame);
}

static void add_flush(struct timeline *timeline, const struct trace_event *event) {
  static const struct trace_call flush = {"log flush", CALL_COUNT, ROLE_internal, UINT64_MAX};
  struct stack_frame *frame = stack_open(&timeline->stack, MODEL_CALL, find_site(timeline, 0),
                                         event->time - MIN(event->time, event->as.flush.wait_time));
  frame->state.call = (struct model_call){.function = &flush};
  stack_advance(&timeline->stack, event->time);
  stack_close(&timeline->stack, frame);
}

static void apply_to_call(struct timeline *timeline, struct stack_frame *frame,
                          const struct trace_event *event) {
  if (event->kind == EVENT_end) {
    close_call(timeline, frame, event->time, event->as.end.result);
  } else if (event->kind == EVENT_condition) {
    frame->state.call.condition = event->as.condition.address;
  } else if (event->kind == EVENT_spawn) {
    struct timeline *child = find_sibling(timeline, event->as.spawn.thread);
    if (child) {
      child->creation = departure_from(frame);
      link_creation(child);
    }
  } else {
    traffic_apply(&timeline->shared->traffic, &timeline->stack, event, &timeline->members);
  }
}

static void add_instant(struct timeline *timeline, uint64_t time, struct model_instant instant) {
  instant.thread = timeline->thread;
  instant.event = timeline->stack.event;
  instant.time = stack_advance(&timeline->stack, time);
  if (!instant.site)
    instant.site = current_site(timeline);
  emit_instant(&timeline->shared->emitter, instant);
}

static void add_mark(struct timeline *timeline, const struct trace_event *event) {
  const struct event_mark *mark = &event->as.mark;
  g_autofree char *text = mark->text.size ? g_strndup(mark->text.data, mark->text.size) : NULL;
  add_instant(timeline, event->time,
              (struct model_instant){MODEL_MARK, .site = find_site(timeline, mark->site),
                                     .value = (uint64_t)mark->value,
                                     .label = trace_find_label(event->process, mark->label),
                                     .has_value = mark->has_value, .text = text ? text : ""});
}

static void add_link_end(struct timeline *timeline, const struct trace_event *event, uint64_t site) {
  struct stack_frame *call = timeline->stack.top->innermost_call;
  uint64_t time = stack_advance(&timeline->stack, event->time);
  struct model_point point = {timeline->thread,     current_site(timeline), time, time, time,
                              .event = event->index};
  if (call)
    point = point_in(call, time);
  if (site)
    point.site = find_site(timeline, site);
  traffic_add_link_end(&timeline->shared->traffic, event, point);
}

static void end_thread(struct timeline *timeline, const struct trace_event *event) {
  struct stack *stack = &timeline->stack;
  stack_advance(stack, event->time);
  stack_unwind(stack);
  timeline->end =
      (struct model_point){timeline->thread, .since = stack->now, stack->now, stack->now, event->index};
  if (event->index + 1 == event->thread->event_count)
    counters_count_threads(&timeline->shared->counters, event->time, -1);
}

static void leave_function(struct stack *stack, uint64_t time) {
  if (stack->top == stack->top->innermost_function) {
    stack_advance(stack, time);
    stack_close(stack, stack->top);
  } else if (stack->top->innermost_function) {
    regions_leave_function(stack, time);
  }
}

void timeline_apply(struct timeline *timeline, const struct trace_event *event) {
  struct stack *stack = &timeline->stack;
  const union event_fields *as = &event->as;
  if (!stack->top) {
    stack_start(stack, &timeline->shared->emitter, timeline->thread);
    counters_count_threads(&timeline->shared->counters, event->time, 1);
  }
  stack->event = event->index;
  switch (event->kind) {
  case EVENT_enter:
    stack_open(stack, MODEL_FUNCTION, find_site(timeline, as->enter.function), event->time);
    break;
  case EVENT_estimated_enter:
    stack_open(stack, MODEL_FUNCTION, find_site(timeline, as->estimated_enter.function), event->time)
        ->state.is_estimate = true;
    break;
  case EVENT_leave:
    leave_function(stack, event->time);
    break;
  case EVENT_region_begin:
    regions_begin(stack, &timeline->tracks, event);
    break;
  case EVENT_region_end:
    regions_end(stack, &timeline->tracks, event);
    break;
  case EVENT_mark:
    add_mark(timeline, event);
    break;
  case EVENT_counter:
    counters_add(&timeline->shared->counters, timeline->thread, event);
    break;
  case EVENT_link_start:
    add_link_end(timeline, event, as->link_start.site);
    break;
  case EVENT_link_end:
    add_link_end(timeline, event, as->link_end.site);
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
  case EVENT_mpi_meeting:
  case EVENT_mpi_completed:
  case EVENT_mpi_window:
  case EVENT_mpi_epoch:
  case EVENT_mpi_ticket:
    rendezvous_take_remark(&timeline->shared->traffic, &timeline->remarks, event);
    break;
  case EVENT_flush:
    add_flush(timeline, event);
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
    if (event->index + 1 == event->thread->event_count)
      end_thread(timeline, event);
    break;
  case EVENT_thread_end:
    end_thread(timeline, event);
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
  regions_finish(stack, &timeline->tracks);
  stack_finish(stack);
  g_clear_pointer(&timeline->members, g_array_unref);
  g_clear_pointer(&timeline->remarks.peers, g_array_unref);
}

void timeline_peek(const struct timeline *timeline) {
  const struct stack *stack = &timeline->stack;
  bool has_ended = timeline->end.thread && timeline->end.time >= stack->now;
  uint64_t time =
      has_ended ? stack->now : MAX(stack->now + 1, timeline->thread->recorded->process->last_time);
  locks_peek(timeline->shared->locks, timeline->thread, time);
  regions_peek(stack, &timeline->tracks, time);
  stack_peek(stack, time, has_ended);
}
