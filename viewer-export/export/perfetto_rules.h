// What Perfetto asks of both formats that it reads.
#ifndef PARTRACE_EXPORT_PERFETTO_RULES_H
#define PARTRACE_EXPORT_PERFETTO_RULES_H

#include "viewer-export/export/parts.h"

#include <inttypes.h>

enum {
  // Perfetto drops slices below 255 levels. The rest is kept for calls and the ends of arrows.
  PERFETTO_MAX_DEPTH = 248,
  PERFETTO_BROWSER_LIMIT = 1 << 30,
};

// Perfetto reserves id 0, wants every tid unique, and takes the thread whose tid is its pid for the main one.
static inline uint64_t perfetto_pid(uint32_t rank) { return (uint64_t)rank + 1; }

static inline uint64_t perfetto_tid(const struct model *model, const struct model_thread *thread) {
  return thread->position ? perfetto_pid(model->trace->rank_count) + thread->index
                          : perfetto_pid(thread->rank);
}

// Counts what it hides.
static inline bool perfetto_hides(struct part *part, const struct model_state *state) {
  bool is_hidden = state->depth > PERFETTO_MAX_DEPTH && state->kind != MODEL_CALL &&
                   state->kind != MODEL_TRANSFER && state->kind != MODEL_HOLD;
  part->totals.left_out += is_hidden;
  return is_hidden;
}

// `way_out` names another format, or is empty.
static inline void perfetto_warn(struct model *model, struct part_totals totals, uint64_t size,
                                 const char *way_out) {
  if (totals.left_out)
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("%" PRIu64 " function calls are nested more than %d deep, which "
                                    "Perfetto cannot show, and are left out",
                                    totals.left_out, PERFETTO_MAX_DEPTH));
  if (size > (*way_out ? PERFETTO_BROWSER_LIMIT / 2 : PERFETTO_BROWSER_LIMIT))
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("a browser may fail to load this file of %" PRIu64 " MiB; %scut it down "
                                    "with --from, --to, --ranks or --min-duration",
                                    size >> 20, way_out));
}

#endif
