// The report of a replay that has left its recording. Only the job's first one is printed.
#ifndef PARTRACE_REPLAY_DIVERGENCE_H
#define PARTRACE_REPLAY_DIVERGENCE_H

#include "runtime/order/thread.h"

struct divergence {
  const char *actual;               // what the thread does
  const struct partrace_site *site; // and where
  uint64_t tick;
  const char *expected; // null for the thread's next event
  const char *cause;    // null if only the general suspects are known
};

// Ends the process with status 67.
_Noreturn void divergence_report(struct thread *self, struct divergence divergence);

// Something about this process that differs from the recording, and is worth naming later.
void divergence_suspect(const char *cause);

#endif
