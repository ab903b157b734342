// Which thread of a steered replay waits for which.
#ifndef PARTRACE_DRIVER_REPLAY_WAITS_H
#define PARTRACE_DRIVER_REPLAY_WAITS_H

#include "driver/partrace/replay/session.h"

// One line for each thread that waits, then one for each cycle of waits that the recording never left.
void waits_print(const struct session *session, FILE *out);

#endif
