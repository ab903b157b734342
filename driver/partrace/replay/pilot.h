// Steers a replay for the viewer. A child process supervises each run, and a run that has to go back is ended
// and started anew.
#ifndef PARTRACE_DRIVER_REPLAY_PILOT_H
#define PARTRACE_DRIVER_REPLAY_PILOT_H

#include "driver/partrace/replay/session.h"
#include "viewer-export/viewer/viewer.h"

// The replay starts, paused, when it is first observed or given an order.
struct viewer_replay pilot_new(const struct session_request *request, bool is_forced);
// Ends the replay.
void pilot_free(const struct viewer_replay *replay);

#endif
