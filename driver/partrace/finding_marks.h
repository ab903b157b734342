// Shows the findings of the trace's last check in exports and views, as a mark at each of their events.
#ifndef PARTRACE_DRIVER_FINDING_MARKS_H
#define PARTRACE_DRIVER_FINDING_MARKS_H

#include "viewer-export/model/model.h"

// Does nothing if the trace was never checked.
void finding_marks_add(struct model *model);

#endif
