// Signals. The kernel calls the runtime, which calls the program's handler at a position that replay can find
// again: at once if the thread is in foreign code, and otherwise at its next poll or wrapped call. Replay
// drops real signals and delivers the logged ones.
#ifndef PARTRACE_SIGNALS_SIGNALS_H
#define PARTRACE_SIGNALS_SIGNALS_H

#include "runtime/order/thread.h"

// Catches every signal that would end the process.
void signals_init(void);
void signals_prepare_thread(struct thread *self);
void signals_release_thread(struct thread *self);
// In a forked child, which inherits no pending signal.
void signals_forget_deferred(struct thread *self);
// The program is about to raise this signal itself, as opposed to abort().
void signals_note_raise(int number);
// The log has closed at an exit. From here on, a signal that has a handler comes too late, and is dropped.
void signals_note_exit(void);

// Recording: these run the handlers that had to wait. The first returns the tick to go on from.
uint64_t signals_deliver_at_tick(struct thread *self, uint64_t tick);
void signals_deliver_parked(struct thread *self);
void signals_deliver_unrecorded(struct thread *self);

// Replay, for a parked thread: these run the handlers that the script has next, between calls or inside one.
void signals_replay_due(struct thread *self);
void signals_replay_in_call(struct thread *self);
// Ends the process as a `fault` event says, where replay cannot make the fault itself.
_Noreturn void signals_replay_fault(struct thread *self, const struct event *fault);

#endif
