#include "viewer-export/model/overlay.h"

#include "viewer-export/model/emit.h"

void model_add_overlay(struct model *model, struct model_overlay overlay) {
  g_array_append_val(model->overlays, overlay);
}

static bool complete(const struct emitter *canvas, struct model_point *point) {
  if (!point->site)
    point->site = canvas->model->trace->sites->pdata[0];
  if (!point->since)
    point->since = point->entered = point->time;
  return point->thread;
}

void overlay_aside(struct emitter *canvas, struct model_point begin, uint64_t end, struct model_named named) {
  if (complete(canvas, &begin) && end > begin.time)
    emit_state(canvas,
               &(struct model_state){MODEL_ASIDE, .thread = begin.thread, .site = begin.site,
                                     .begin = begin.time, .end = end, .event = begin.event, .named = named});
}

void overlay_mark(struct emitter *canvas, struct model_point point, const struct trace_label *label,
                  const char *text) {
  if (complete(canvas, &point))
    emit_instant(canvas,
                 (struct model_instant){MODEL_MARK, point.thread, point.site, point.time,
                                        .event = point.event, .label = label, .text = text ? text : ""});
}

void overlay_link(struct emitter *canvas, struct model_point from, struct model_point to,
                  const struct trace_label *label) {
  if (complete(canvas, &from) && complete(canvas, &to))
    emit_link(canvas, &(struct model_link){MODEL_NAMED_LINK, from, to, .label = label});
}
