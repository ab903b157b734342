// Shows a run's specification in whatever reads a model.
#ifndef PARTRACE_SPEC_RUN_OVERLAY_H
#define PARTRACE_SPEC_RUN_OVERLAY_H

#include "viewer-export/spec/run/course.h"

// Names the ranks or threads after their places in the topology, and orders the ranks by it.
void run_place_members(const struct run *run);
// Adds arrows for declared messages, and the iterations and departures of the courses. It keeps neither the
// run nor the courses.
void run_add_overlay(const struct run *run, const GPtrArray *courses, struct model *model);

#endif
