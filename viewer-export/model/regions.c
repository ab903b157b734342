#include "viewer-export/model/regions.h"

struct track {
  uint64_t now; // tracks have their own clocks, so that several can change at one time
  GArray *open; // of struct model_state
};

static struct track *obtain_track(struct tracks *tracks, const struct trace_label *label) {
  if (!tracks->by_label)
    *tracks = (struct tracks){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
  struct track *track = g_hash_table_lookup(tracks->by_label, label);
  if (!track) {
    track = g_new(struct track, 1);
    *track = (struct track){.open = g_array_new(false, false, sizeof(struct model_state))};
    g_hash_table_insert(tracks->by_label, (void *)label, track);
    g_ptr_array_add(tracks->in_order, track);
  }
  return track;
}

static void close_aside(const struct stack *stack, struct track *track, uint64_t time, bool is_unfinished) {
  struct model_state *state = &g_array_index(track->open, struct model_state, track->open->len - 1);
  state->end = track->now = MAX(track->now, time);
  state->is_unfinished = is_unfinished;
  emit_state(stack->emitter, state);
  g_array_set_size(track->open, track->open->len - 1);
}

void regions_begin(struct stack *stack, struct tracks *tracks, const struct trace_event *event) {
  const struct event_region_begin *begin = &event->as.region_begin;
  const struct trace_site *site = trace_find_site(event->process, begin->site);
  struct model_named named = {.label = trace_find_label(event->process, begin->label)};
  if (!begin->track) {
    stack_open(stack, MODEL_NAMED, site, event->time)->state.named = named;
    return;
  }
  named.track = trace_find_label(event->process, begin->track);
  struct track *track = obtain_track(tracks, named.track);
  struct model_state state = {MODEL_ASIDE,
                              .depth = track->open->len,
                              .thread = stack->top->state.thread,
                              .site = site,
                              .begin = MAX(track->now, event->time),
                              .event = event->index,
                              .named = named};
  track->now = state.begin + 1;
  g_array_append_val(track->open, state);
}

// Takes the frames from the top down to `last` off the stack, without emitting them. Innermost first.
static GArray *lift(struct stack *stack, const struct stack_frame *last) {
  GArray *lifted = g_array_new(false, false, sizeof(struct model_state));
  for (; stack->top != last->outer; stack->top = stack->top->outer)
    if (!stack->top->has_ended)
      g_array_append_val(lifted, stack->top->state);
  return lifted;
}

// They keep their begins, as far as the clock lets them.
static void put_back(struct stack *stack, GArray *lifted) {
  for (guint i = lifted->len; i-- > 0;) {
    const struct model_state *old = &g_array_index(lifted, struct model_state, i);
    struct model_state *state = &stack_open(stack, old->kind, old->site, old->begin)->state;
    state->is_estimate = old->is_estimate;
    state->event = old->event;
    state->named = old->named;
  }
  g_array_unref(lifted);
}

static bool has_only(const struct stack *stack, const struct stack_frame *below, enum model_state_kind kind) {
  for (const struct stack_frame *frame = stack->top; frame != below; frame = frame->outer)
    if (frame->state.kind != kind || frame->has_ended)
      return false;
  return true;
}

static void end_nested(struct stack *stack, uint64_t time) {
  struct stack_frame *region = stack->top->innermost_region;
  while (region && region->has_ended)
    region = region->outer->innermost_region;
  if (!region)
    return;
  if (region != stack->top &&
      (stack->last_end > region->inner->state.begin || !has_only(stack, region, MODEL_FUNCTION))) {
    region->has_ended = true;
    return;
  }
  GArray *helpers = region == stack->top ? NULL : lift(stack, region->inner);
  stack_advance(stack, time);
  stack_close(stack, region);
  if (helpers)
    put_back(stack, helpers);
}

void regions_end(struct stack *stack, struct tracks *tracks, const struct trace_event *event) {
  if (!event->as.region_end.track) {
    end_nested(stack, event->time);
    return;
  }
  struct track *track = obtain_track(tracks, trace_find_label(event->process, event->as.region_end.track));
  if (track->open->len)
    close_aside(stack, track, event->time, false);
}

void regions_leave_function(struct stack *stack, uint64_t time) {
  struct stack_frame *function = stack->top->innermost_function;
  if (!has_only(stack, function, MODEL_NAMED)) {
    stack_advance(stack, time);
    stack_close(stack, function);
    return;
  }
  struct stack_frame *top = stack->top;
  uint64_t first_begin = function->inner->state.begin;
  GArray *regions = lift(stack, function->inner);
  if (stack->last_end <= first_begin) {
    stack->now = MAX(first_begin - 1, function->state.begin + 1);
  } else {
    stack_advance(stack, time);
    for (stack->top = top; stack->top != function;)
      stack_close(stack, stack->top);
    for (guint i = 0; i < regions->len; i++)
      g_array_index(regions, struct model_state, i).named.is_continued = true;
  }
  stack_close(stack, function);
  put_back(stack, regions);
  stack_advance(stack, time);
}

void regions_peek(const struct stack *stack, const struct tracks *tracks, uint64_t time) {
  for (guint i = 0; tracks->in_order && i < tracks->in_order->len; i++) {
    const struct track *track = tracks->in_order->pdata[i];
    for (guint depth = track->open->len; depth-- > 0;) {
      struct model_state state = g_array_index(track->open, struct model_state, depth);
      state.end = MAX(track->now, time);
      state.is_unfinished = true;
      emit_state(stack->emitter, &state);
    }
  }
}

void regions_finish(const struct stack *stack, struct tracks *tracks) {
  for (guint i = 0; tracks->in_order && i < tracks->in_order->len; i++) {
    struct track *track = tracks->in_order->pdata[i];
    while (track->open->len)
      close_aside(stack, track, stack->now, true);
    g_array_unref(track->open);
  }
  g_clear_pointer(&tracks->by_label, g_hash_table_unref);
  g_clear_pointer(&tracks->in_order, g_ptr_array_unref);
}
