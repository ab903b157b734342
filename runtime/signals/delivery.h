// Runs the program's handler for a signal, as a step of its thread wherever replay can find that point again.
#ifndef PARTRACE_SIGNALS_DELIVERY_H
#define PARTRACE_SIGNALS_DELIVERY_H

#include "runtime/log/events.h"
#include "runtime/order/thread.h"
#include "runtime/signals/actions.h"

#include <signal.h>

// A signal on its way to the program. Signals are blocked except while its handler runs.
struct delivery {
  siginfo_t *info;
  ucontext_t *context; // null if the kernel's is gone
  unsigned long mask;  // the interrupted code's
};

static inline bool has_handler(const struct action *action) {
  return action->requested.sa_handler != SIG_DFL && action->requested.sa_handler != SIG_IGN;
}

// `self` is null, or parked at a point that replay can find if `is_recordable`.
void delivery_make(struct thread *self, bool is_recordable, const struct delivery *delivery);
void delivery_make_deferred(struct thread *self, bool is_recordable, ucontext_t *context);
void delivery_call_unrecorded(const struct delivery *delivery, const struct action *action);

// For a parked thread, which is parked again afterwards.
void delivery_log_and_call(struct thread *self, uint64_t tick, enum signal_delivery when,
                           const struct delivery *delivery, const struct action *action);
void delivery_replay(struct thread *self, const struct event *event, ucontext_t *context);
// The script's next event, if it is such a signal.
const struct event *delivery_next_replayed(struct thread *self, enum signal_delivery when);

void delivery_unpark(struct thread *self);

#endif
