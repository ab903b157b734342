// Runs other commands for the page, each as a child, so that neither their time nor their memory is the
// server's.
#ifndef PARTRACE_VIEWER_TOOLS_H
#define PARTRACE_VIEWER_TOOLS_H

#include "viewer-export/viewer/server/state.h"

void tools_start(struct viewer *viewer);
// Ends those that still run.
void tools_stop(struct viewer *viewer);

#endif
