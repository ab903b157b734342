// Where the model's parts hand their items over: applies the filter and calls the sink.
#ifndef PARTRACE_MODEL_EMIT_H
#define PARTRACE_MODEL_EMIT_H

#include "viewer-export/model/model.h"

// Each process has its own, and so do the overlays.
struct emitter {
  struct model *model;
  const struct model_sink *sink;
  const struct trace_process *process; // null for the overlays'
  uint32_t place;                      // in `model->processes`; the overlays' is after the last
  uint64_t links;
  uint64_t early_links; // messages that ended before they began
  GString *warnings;    // lines; null if there are none
};

// Cuts the state's times to the filter's.
static inline void emit_state(const struct emitter *emitter, struct model_state *state) {
  const struct model_filter *filter = &emitter->model->filter;
  if (state->end - state->begin < filter->min_duration && state->kind != MODEL_LIFE)
    return;
  // Adding the depth keeps a parent's begin before its child's when both are cut.
  state->begin = MAX(state->begin, filter->from + state->depth);
  state->end = MIN(state->end, filter->to);
  if (state->begin < state->end && emitter->sink->state)
    emitter->sink->state(emitter->sink->context, state);
}

void emit_link(struct emitter *emitter, struct model_link *link);
void emit_instant(const struct emitter *emitter, struct model_instant instant);
// The notice's text is given as for printf. A null site is unknown.
void emit_notice(const struct emitter *emitter, struct model_notice notice, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// The counter keeps its value until `end`.
void emit_counter(const struct emitter *emitter, struct model_counter counter, uint64_t end);
// Says, in a notice and a warning, that a limit of the model makes it fall short from `time` on.
void emit_shortfall(struct emitter *emitter, uint64_t time, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
