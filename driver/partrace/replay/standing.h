// Where the threads of a steered replay stand, and what each waits for, from their reports and the events
// that they have replayed. These print to the standard output.
#ifndef PARTRACE_DRIVER_REPLAY_STANDING_H
#define PARTRACE_DRIVER_REPLAY_STANDING_H

#include "driver/partrace/replay/session.h"

// One line for each thread that has started.
void standing_print(const struct session *session);
// One line for each thread that waits, then one for each cycle of waits that the recording never left.
void standing_print_waits(const struct session *session);

#endif
