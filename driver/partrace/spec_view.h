// A spec file's topology, loops and declared messages in reports, exports and the viewer.
#ifndef PARTRACE_DRIVER_SPEC_VIEW_H
#define PARTRACE_DRIVER_SPEC_VIEW_H

#include "viewer-export/spec/run/course.h"

struct spec_view {
  struct specification *specification;
  struct run *run;
  GPtrArray *courses;
};

// Names and orders the trace's processes by the topology. With a null path that is MPI's, if the run had one.
// Null on failure.
struct spec_view *spec_view_open(const struct trace *trace, const char *spec_path, GError **error);
void spec_view_close(struct spec_view *view);

// The same, and adds declared messages, iterations and departures to the model.
bool spec_view_add(struct model *model, const char *spec_path, GError **error);

// These print the topology on stdout.
void spec_view_print_dot(const struct spec_view *view);
void spec_view_print_json(const struct spec_view *view);

#endif
