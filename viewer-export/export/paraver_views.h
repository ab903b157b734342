// A .cfg file with timelines of our own event types, which Paraver's stock views do not select.
#ifndef PARTRACE_EXPORT_PARAVER_VIEWS_H
#define PARTRACE_EXPORT_PARAVER_VIEWS_H

#include "viewer-export/export/extrae.h"
#include "viewer-export/export/output.h"

enum paraver_view_kind {
  VIEW_STATES,
  VIEW_CODE,   // a value holds until the next one, and has a colour of its own
  VIEW_NESTED, // a value pushes, and 0 pops
  VIEW_AMOUNT, // a value holds until the next one, on a gradient
  VIEW_FLAGS,  // a value stands for an instant
};

struct paraver_view {
  const char *name;
  uint32_t type;
  enum paraver_view_kind kind;
};

enum paraver_view_kind paraver_view_kind_of(enum extrae_type type);
// A view of the states comes first.
void paraver_views_write(const GArray *views, struct output *output);

#endif
