// A recording thread's events, and the edges that its next step will carry.
#ifndef PARTRACE_ORDER_JOURNAL_H
#define PARTRACE_ORDER_JOURNAL_H

#include "runtime/order/thread.h"

bool journal_is_closing(void);
// Waits for the end of the process. If that does not come, recording is off when this returns.
void journal_freeze(struct thread *self);

extern RUNTIME_DATA _Atomic bool journal_has_closer;

static inline void journal_change_depth(struct thread *self, int change) {
  uint32_t depth = atomic_load_explicit(&self->logging_depth, memory_order_relaxed);
  atomic_store_explicit(&self->logging_depth, depth + (uint32_t)change, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst); // the closer's membarrier does the rest
}

// Brackets every change to the log, definitions included; brackets nest. Once another thread is closing the
// log, opening one freezes the caller. `self` may be null.
static inline void journal_open(struct thread *self) {
  if (self)
    journal_change_depth(self, 1);
  if (atomic_load_explicit(&journal_has_closer, memory_order_relaxed) && journal_is_closing() &&
      (!self || self->logging_depth == 1))
    journal_freeze(self);
}

static inline void journal_close(struct thread *self) {
  if (self)
    journal_change_depth(self, -1);
}

// Opens, appends and closes, with general registers alone. Returns false if that is not enough.
__attribute__((always_inline)) static inline bool
journal_try_append(struct thread *self, enum event_kind kind, uint64_t time, const void *fields) {
  journal_change_depth(self, 1);
  bool is_done = !atomic_load_explicit(&journal_has_closer, memory_order_relaxed) && !self->is_polling &&
                 writer_try_append(&self->writer, kind, time, fields);
  journal_change_depth(self, -1);
  return is_done;
}

// Inside a bracket. Appends an event to the thread's stream, after the count of any unlogged polls.
void journal_append_slowly(struct thread *self, enum event_kind kind, uint64_t time, const void *fields);
ENCODER void journal_append(struct thread *self, enum event_kind kind, uint64_t time, const void *fields) {
  if (__builtin_constant_p(kind) && !self->is_polling && mode_get() == MODE_RECORD &&
      writer_try_append(&self->writer, kind, time, fields))
    summary_note(self, kind, fields);
  else
    journal_append_slowly(self, kind, time, fields);
}

// The next step follows this position, unless the thread already does.
static inline void journal_follow(struct thread *self, uint32_t lane, uint64_t position) {
  if (lane == self->lane || position <= self->seen[lane])
    return;
  self->seen[lane] = position;
  uint32_t index = 0;
  while (index < self->edge_count && self->edges[index].lane != lane)
    index++;
  self->edges[index] = (struct edge){lane, position};
  self->edge_count += index == self->edge_count;
}
// The gathered edges, which last until the next journal_follow.
struct edges journal_take_edges(struct thread *self);

// Stops all other threads from logging, and flushes every stream. Returns where the others stand.
// Returns false if another thread was first, after waiting for the process to end.
bool journal_stop_others(struct thread *self, struct edges *positions);

#endif
