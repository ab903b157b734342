#include "driver/partrace/finding_marks.h"

#include "viewer-export/findings/stored.h"
#include "viewer-export/model/overlay.h"

struct marks {
  const struct model *model;
  struct findings *findings;
  const struct trace_label *labels[FINDING_KIND_COUNT];
};

// Null if the trace has no site on that line.
static const struct trace_site *find_site(const struct trace *trace, const struct symbols_frame *source) {
  for (guint i = 1; source && i < trace->sites->len; i++) {
    const struct trace_site *site = trace->sites->pdata[i];
    if (site->line == source->line && !g_strcmp0(site->file, source->file))
      return site;
  }
  return NULL;
}

static void draw_finding(const struct marks *marks, const struct finding *finding, struct emitter *canvas) {
  for (guint i = 0; i < finding->locations->len; i++) {
    const struct finding_location *location = finding->locations->pdata[i];
    const struct trace_thread *thread = location->event.thread;
    if (!thread || location->is_context)
      continue;
    const struct symbols_frame *source = finding_source(location);
    g_autofree char *place = source ? g_strdup_printf(" at %s:%u", source->file, source->line) : g_strdup("");
    g_autofree char *text = g_strdup_printf("%s: %s (%s%s)", finding_severity_name(finding->severity),
                                            finding->message, location->label, place);
    overlay_mark(canvas,
                 (struct model_point){model_find_thread(marks->model, thread->process->rank, thread->number),
                                      find_site(marks->model->trace, source), .time = location->event.time,
                                      .event = location->event.index},
                 marks->labels[finding->kind], text);
  }
}

static void draw(void *context, struct emitter *canvas) {
  const struct marks *marks = context;
  for (guint i = 0; i < marks->findings->list->len; i++)
    draw_finding(marks, marks->findings->list->pdata[i], canvas);
}

static void free_marks(void *context) {
  findings_free(((struct marks *)context)->findings);
  g_free(context);
}

void finding_marks_add(struct model *model) {
  struct marks marks = {model, .findings = findings_load(model->trace)};
  if (!marks.findings)
    return;
  for (guint i = 0; i < marks.findings->list->len; i++) {
    enum finding_kind kind = ((const struct finding *)marks.findings->list->pdata[i])->kind;
    marks.labels[kind] = trace_add_label(model->trace, finding_descriptions[kind].name, "finding");
  }
  model_add_overlay(model, (struct model_overlay){g_memdup2(&marks, sizeof marks), draw, free_marks});
}
