#include "runtime/replay/script.h"

#include "runtime/debug/steering.h"
#include "runtime/log/cursor.h"
#include "runtime/log/skipped.h"
#include "runtime/probes/refiner.h"
#include "runtime/replay/recording.h"

void script_open(struct thread *self) {
  self->cursor = cursor_open(self->id + 1);
  self->next_event = NULL;
  self->event_count = 0;
  steering_report_start(self);
  if (refiner_request)
    refiner_start_thread(self);
  // A thread that never logged anything was not counted.
  self->is_script_done = self->has_halted_once = !cursor_stream_has_events(self->id + 1);
}

static void note_no_more_events(struct thread *self) {
  if (!self->is_script_done && !self->turns_held) {
    self->is_script_done = true;
    recording.status->threads_with_events--;
  }
}

void script_finish(struct thread *self) {
  if (!self->is_script_done)
    recording.status->threads_with_events--;
  if (!self->has_halted_once)
    recording.status->threads_not_halted--;
  self->is_script_done = self->has_halted_once = true;
}

void script_close(struct thread *self) {
  cursor_close(self->cursor);
  self->cursor = NULL;
  if (refiner_request)
    refiner_end_thread();
  script_finish(self);
  steering_report_state(self, LANE_ENDED);
}

void script_note_progress(void) {
  if (!atomic_load_explicit(&recording.status->has_progressed, memory_order_relaxed))
    recording.status->has_progressed = true;
}

const struct event *script_peek(struct thread *self) {
  while (!self->next_event) {
    const struct event *event = cursor_next(self->cursor);
    if (!event) {
      note_no_more_events(self);
      return NULL;
    }
    if (event_is_skipped_in_replay(event->kind))
      self->event_count++;
    else
      self->next_event = event;
  }
  return self->next_event;
}

void script_consume(struct thread *self) {
  self->next_event = NULL;
  self->event_count++;
  steering_report_event(self);
  if (refiner_request)
    refiner_pass_events(self->event_count);
  script_note_progress();
  // The thread may now block for good, as it did when it was killed.
  if (cursor_is_at_end(self->cursor))
    note_no_more_events(self);
}

// For a constant type this becomes one table lookup.
__attribute__((always_inline)) static inline uint64_t
field_of_type(const struct event *event, enum field_type wanted, uint64_t otherwise) {
  const void *fields = &event->as;
  const void *field = NULL;
  switch (event->kind) {
#define FIELD(type, name, description) field = FIELD_##type == wanted ? &typed->name : field;
#define EVENT EVENT_CASE
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD
  default:
    break;
  }
  return field ? *(const uint64_t *)field : otherwise;
}

uint64_t script_tick_of(const struct event *event) { return field_of_type(event, FIELD_TICK, NO_POSITION); }
uint64_t script_site_of(const struct event *event) { return field_of_type(event, FIELD_SITE, 0); }
