// Adds the results of an analysis to a model, as asides, marks and named links, so that every export and view
// shows them without knowing the analysis. Labels come from trace_add_label, before the reading starts.
#ifndef PARTRACE_MODEL_OVERLAY_H
#define PARTRACE_MODEL_OVERLAY_H

#include "viewer-export/model/model.h"

struct emitter;

struct model_overlay {
  void *context;
  // Runs in the leader at the end of each later model_read, and calls the functions below.
  void (*draw)(void *context, struct emitter *canvas);
  void (*free)(void *context); // at model_close; may be null
};

void model_add_overlay(struct model *model, struct model_overlay overlay);

// These apply the filter. Of a point they need the thread and the time; a null thread drops the item, and a
// null site is unknown. An overlay's asides on one track of a thread come in order of time, and do not
// overlap.
void overlay_aside(struct emitter *canvas, struct model_point begin, uint64_t end, struct model_named named);
void overlay_mark(struct emitter *canvas, struct model_point point, const struct trace_label *label,
                  const char *text);
void overlay_link(struct emitter *canvas, struct model_point from, struct model_point to,
                  const struct trace_label *label);

#endif
