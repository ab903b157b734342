#include "viewer-export/spec/run/overlay.h"

#include "viewer-export/model/overlay.h"

enum stroke_kind { STROKE_ARROW, STROKE_ITERATION, STROKE_DEPARTURE };

struct stroke {
  enum stroke_kind kind;
  struct model_point from;
  struct model_point to;
  struct model_named named;
};

struct drawing {
  struct model *model;
  GArray *strokes;
  GStringChunk *texts;
};

void run_place_members(const struct run *run) {
  const struct topology *topology = run->topology;
  for (guint i = 0; i < topology->members->len; i++) {
    const struct member *member = topology_member(topology, i);
    g_autofree char *label = topology_label(topology, i);
    if (!topology->is_over_threads) {
      const struct trace_process *process = trace_find_process(run->trace, member->rank);
      if (process && (topology->kind || *label))
        trace_place_process(run->trace, member->rank, *label ? label : process->name, i);
    } else if (*label) {
      trace_name_thread(run->trace, member->rank, (uint32_t)member->thread, label);
    }
  }
  for (guint i = 0; topology->kind && !topology->is_over_threads && i < run->trace->processes->len; i++) {
    const struct trace_process *process = run->trace->processes->pdata[i];
    if (topology_find(topology, process->rank, -1) < 0)
      trace_place_process(run->trace, process->rank, process->name, topology->members->len + process->rank);
  }
}

static struct model_point point_at(const struct drawing *drawing, const struct model_thread *thread,
                                   const struct occurrence *occurrence, uint64_t time) {
  return (struct model_point){model_find_thread(drawing->model, thread->rank, thread->recorded->number),
                              drawing->model->trace->sites->pdata[occurrence ? occurrence->site->id : 0],
                              .time = time, .event = occurrence ? occurrence->index : 0};
}

static void add_arrows(struct drawing *drawing, const struct run *run) {
  for (guint event = 0; event < run->specification->events->len; event++) {
    const struct named_event *named = specification_event(run->specification, event);
    if (!named->is_declared || named->direction != DIRECTION_SEND)
      continue;
    const struct trace_label *label = trace_add_label(run->trace, named->name->text, "spec");
    for (guint i = 0; i < run->occurrences->len; i++) {
      const struct occurrence *send = run_occurrence(run, i);
      if (send->event != event || !send->pair)
        continue;
      struct stroke arrow = {STROKE_ARROW,
                             point_at(drawing, send->thread, send, send->moment),
                             point_at(drawing, send->pair->thread, send->pair, send->pair->from.arrival),
                             {.label = label}};
      g_array_append_val(drawing->strokes, arrow);
    }
  }
}

static void add_iterations(struct drawing *drawing, const struct run *run, const struct course *course) {
  g_autofree char *track = g_strdup_printf("loop %s", course->name->text);
  struct model_named named = {trace_add_label(run->trace, course->name->text, "iteration"),
                              .track = trace_add_label(run->trace, track, "spec")};
  const struct iteration *all = (const void *)course->iterations->data;
  for (guint i = 0; i < course->iterations->len; i++) {
    g_autofree char *text = g_strdup_printf("iteration %u", i + 1);
    named.text = g_string_chunk_insert_const(drawing->texts, text);
    uint64_t end = MAX(all[i].end, all[i].first->begin + 1);
    struct stroke span = {STROKE_ITERATION,
                          point_at(drawing, course->thread, all[i].first, all[i].first->begin),
                          {.time = i + 1 < course->iterations->len ? MIN(end, all[i + 1].first->begin) : end},
                          named};
    g_array_append_val(drawing->strokes, span);
  }
}

static void add_departure(struct drawing *drawing, const struct run *run, const struct course *course) {
  const struct departure *departure = course->departure;
  g_autofree char *what = g_strdup_printf("loop '%s'", course->name->text);
  struct finding *finding = course_describe(course, run, FINDING_loop, what);
  const struct model_thread *thread = departure->at ? departure->at->thread : course->thread;
  struct stroke mark = {
      STROKE_DEPARTURE,
      point_at(drawing, thread, departure->at, MIN(departure->time, thread->recorded->last_time)),
      .named = {trace_add_label(run->trace, "departure", "spec"),
                .text = g_string_chunk_insert(drawing->texts, finding->message)}};
  g_array_append_val(drawing->strokes, mark);
  finding_free(finding);
}

static void draw(void *context, struct emitter *canvas) {
  const struct drawing *drawing = context;
  for (guint i = 0; i < drawing->strokes->len; i++) {
    const struct stroke *stroke = &g_array_index(drawing->strokes, struct stroke, i);
    if (stroke->kind == STROKE_ARROW)
      overlay_link(canvas, stroke->from, stroke->to, stroke->named.label);
    else if (stroke->kind == STROKE_ITERATION)
      overlay_aside(canvas, stroke->from, stroke->to.time, stroke->named);
    else
      overlay_mark(canvas, stroke->from, stroke->named.label, stroke->named.text);
  }
}

static void free_drawing(void *context) {
  struct drawing *drawing = context;
  g_array_unref(drawing->strokes);
  g_string_chunk_free(drawing->texts);
  g_free(drawing);
}

void run_add_overlay(const struct run *run, const GPtrArray *courses, struct model *model) {
  struct drawing *drawing = g_new(struct drawing, 1);
  *drawing =
      (struct drawing){model, g_array_new(false, false, sizeof(struct stroke)), g_string_chunk_new(256)};
  add_arrows(drawing, run);
  for (guint i = 0; i < courses->len; i++) {
    const struct course *course = courses->pdata[i];
    add_iterations(drawing, run, course);
    if (course->departure)
      add_departure(drawing, run, course);
  }
  model_add_overlay(model, (struct model_overlay){drawing, draw, free_drawing});
}
