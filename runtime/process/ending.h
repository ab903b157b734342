// The end of the process: by exit, by a signal, or by a call that never returns.
#ifndef PARTRACE_PROCESS_ENDING_H
#define PARTRACE_PROCESS_ENDING_H

#include "runtime/log/events.h"

void ending_init(void);

// Stops the other threads, logs the event with where they stopped, and closes the log. In replay, waits until
// they have come as far as they did. The caller is then no longer recorded.
void ending_finish(struct event_process_end ending);

#endif
