// What `partrace replay` checks before it starts, for other commands that replay.
#ifndef PARTRACE_DRIVER_REPLAY_H
#define PARTRACE_DRIVER_REPLAY_H

#include "driver/partrace/replay/session.h"

// Exits if the request cannot be replayed, and warns if its replay may not be whole or exact.
void replay_check_request(const struct session_request *request);

#endif
