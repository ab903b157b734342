// A recording thread's events, and the edges that its next step will carry.
#ifndef PARTRACE_ORDER_JOURNAL_H
#define PARTRACE_ORDER_JOURNAL_H

#include "runtime/order/thread.h"

// Brackets every change to the log, definitions included; brackets nest. Once another thread is closing the
// log, opening one freezes the caller. `self` may be null.
void journal_open(struct thread *self);
void journal_close(struct thread *self);

// Inside a bracket. Appends an event to the thread's stream, after the count of any unlogged polls.
void journal_append(struct thread *self, enum event_kind kind, uint64_t time, const void *fields);

// The next step follows this position, unless the thread already does.
void journal_follow(struct thread *self, uint32_t lane, uint64_t position);
// The gathered edges, which last until the next journal_follow.
struct edges journal_take_edges(struct thread *self);

// Stops all other threads from logging, and flushes every stream. Returns where the others stand.
// Returns false if another thread was first, after waiting for the process to end.
bool journal_stop_others(struct thread *self, struct edges *positions);
bool journal_is_closing(void);
// Waits for the end of the process. If that does not come, recording is off when this returns.
void journal_freeze(struct thread *self);

#endif
