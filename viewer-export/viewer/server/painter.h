// Turns the lanes of one row of the chart into pixels: states that are wide enough to be seen, and for all
// others each category's share of each column.
#ifndef PARTRACE_VIEWER_PAINTER_H
#define PARTRACE_VIEWER_PAINTER_H

#include "viewer-export/viewer/server/match.h"

struct canvas {
  struct index *index;
  GString *reply;
  const struct match *match; // may be null
  uint64_t from;
  uint64_t to;
  uint32_t columns;
};

// Each of these fills the reply's open object.
void painter_lane(const struct canvas *canvas, const struct lane *lane);
// `threads` holds struct index_thread. A column is full when the most that are ever alive in view are.
void painter_group(const struct canvas *canvas, const GPtrArray *threads);
void painter_counter(const struct canvas *canvas, const struct lane *lane);

#endif
