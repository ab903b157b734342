// The events that a replayed thread has yet to repeat. Those that only describe the run are skipped.
#ifndef PARTRACE_REPLAY_SCRIPT_H
#define PARTRACE_REPLAY_SCRIPT_H

#include "runtime/order/thread.h"

void script_open(struct thread *self);
void script_close(struct thread *self);

// Null at the end. An event lasts until the next one is read, which is never before it is consumed.
const struct event *script_peek(struct thread *self);
void script_consume(struct thread *self);

// The position at which an event is due; NO_POSITION for the details of a call.
uint64_t script_tick_of(const struct event *event);
uint64_t script_site_of(const struct event *event);

// The thread has replayed all its events, and their effects.
void script_finish(struct thread *self);
// Tells the supervisor that the replay is not stuck.
void script_note_progress(void);

#endif
