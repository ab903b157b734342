// Where the model's parts hand their items over: applies the filter and calls the sink.
#ifndef PARTRACE_MODEL_EMIT_H
#define PARTRACE_MODEL_EMIT_H

#include "viewer-export/model/model.h"

struct emitter {
  struct model *model;
  const struct model_sink *sink;
  uint64_t links;
  uint64_t early_links; // those that ended before they began
};

// Cuts the state's times to the filter's.
void emit_state(const struct emitter *emitter, struct model_state *state);
void emit_link(struct emitter *emitter, struct model_link link);
void emit_instant(const struct emitter *emitter, struct model_instant instant);
// The notice's text is given as for printf. A null site is unknown.
void emit_notice(const struct emitter *emitter, struct model_notice notice, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// The counter keeps its value until `end`.
void emit_counter(const struct emitter *emitter, struct model_counter counter, uint64_t end);
// Says, in a notice and a warning, that a limit of the model makes it fall short from `time` on.
void emit_shortfall(const struct emitter *emitter, const struct trace_process *process, uint64_t time,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);

#endif
