// What the page polls, and its orders to the replay.
#ifndef PARTRACE_VIEWER_STATUS_H
#define PARTRACE_VIEWER_STATUS_H

#include "viewer-export/viewer/server/state.h"

void status_clear(struct viewer *viewer);

#endif
