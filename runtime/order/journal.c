#include "runtime/order/journal.h"

#include "runtime/log/frames.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"
#include "runtime/os/patience.h"

// A frozen thread may hold a lock that the ending one still needs, so neither waits for ever.
#define FREEZE_TIME (5ULL * SECOND)
#define STOP_TIME (2ULL * SECOND)
#define LONG_FLUSH_TIME (10ULL * MILLISECOND)

_Atomic bool journal_has_closer;
static RUNTIME_TLS bool is_closer;

bool journal_is_closing(void) {
  return atomic_load_explicit(&journal_has_closer, memory_order_relaxed) && !is_closer;
}

void journal_freeze(struct thread *self) {
  if (self)
    self->is_frozen = true;
  for (uint64_t start = os_now(); mode_get() == MODE_RECORD && os_now() - start < FREEZE_TIME;)
    os_sleep(MILLISECOND);
  mode_turn_off();
}

// The event that needed the room follows, and so gets this time too. A frame that is only old is written
// quickly, and at most once a second.
static void note_flush(struct thread *self, uint64_t start, bool was_full) {
  uint64_t now = clock_now();
  if (now > start + (was_full ? 0 : LONG_FLUSH_TIME))
    writer_append(&self->writer, EVENT_flush, now, &(struct event_flush){.wait_time = now - start});
}

static void append(struct thread *self, enum event_kind kind, uint64_t time, const void *fields) {
  uint32_t sequence = self->writer.sequence;
  uint32_t size = self->writer.size;
  if (writer_make_room(&self->writer, kind, time, fields))
    summary_write(self, time);
  if (self->writer.sequence != sequence)
    note_flush(self, time, size > WRITER_CAPACITY / 2);
  writer_append(&self->writer, kind, time, fields);
  summary_note(self, kind, fields);
}

void journal_append_slowly(struct thread *self, enum event_kind kind, uint64_t time, const void *fields) {
  if (self->unlogged_polls)
    append(self, EVENT_polls, time, &(struct event_polls){.count = self->unlogged_polls});
  self->unlogged_polls = 0;
  self->is_polling = false;
  append(self, kind, time, fields);
}

struct edges journal_take_edges(struct thread *self) {
  struct edges edges = {self->edges, self->edge_count};
  self->edge_count = 0;
  return edges;
}

struct stop_request {
  const struct thread *lane;
  uint64_t deadline;
};

static bool may_yet_answer(void *context, bool is_spinning) {
  const struct stop_request *request = context;
  return is_spinning || (!request->lane->is_frozen && os_now() < request->deadline);
}

// A step that is logged before its effect, such as output, must also have that effect.
static void wait_until_idle(struct stop_request *request) {
  const struct thread *lane = request->lane;
  for (struct patience patience = {0};
       (lane->logging_depth || lane->turns_held) && may_yet_answer(request, false);)
    patience_wait(&patience);
}

bool journal_stop_others(struct thread *self, struct edges *positions) {
  static struct edge edges[LOG_MAX_LANES];
  if (atomic_exchange(&journal_has_closer, true)) {
    if (!is_closer)
      journal_freeze(self);
    return false;
  }
  is_closer = true;
  frames_keep_tail();
  position_fence_all_threads();
  *positions = (struct edges){edges, 0};
  struct stop_request request = {.deadline = os_now() + STOP_TIME};
  for (uint32_t index = 0; index < lanes_count(); index++) {
    struct thread *lane = lanes_at(index);
    request.lane = lane;
    if (lane != self && lane->is_occupied) {
      wait_until_idle(&request);
      uint64_t position = position_ask(lane, may_yet_answer, &request);
      if (!lane->has_ended)
        edges[positions->count++] = (struct edge){index, position};
    }
    if (lane == self || !lane->logging_depth || lane->is_frozen)
      writer_flush(&lane->writer);
    else
      writer_stop("thread %u did not finish writing its events", lane->id);
  }
  return true;
}
