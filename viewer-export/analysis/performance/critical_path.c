#include "viewer-export/analysis/performance/critical_path.h"

#include "viewer-export/analysis/performance/delays.h"
#include "viewer-export/model/overlay.h"

struct marking {
  const struct model *model;
  struct model *whole;
  struct critical_path *path;
  const struct trace_label *label;
};

// Threads that still run or wait when their process ends do not hold it up.
static bool was_cut_off(const struct performance *performance, uint32_t index) {
  const struct trace_thread *thread = performance->model->threads[index].recorded;
  const struct trace_ending *ending = thread->process->ending;
  return ending && ending->time <= performance->model->filter.to && ending->thread >= 0 &&
         ending->thread != thread->number && trace_find_thread(thread->process, (uint64_t)ending->thread);
}

static struct path_segment find_end(const struct performance *performance) {
  struct path_segment last = {0};
  for (uint32_t i = 0; i < performance->model->thread_count; i++)
    if (performance->threads[i].last_active > last.end && !was_cut_off(performance, i))
      last = (struct path_segment){.end = performance->threads[i].last_active, .thread = i};
  return last;
}

static void reverse(GArray *segments) {
  struct path_segment *all = (void *)segments->data;
  for (guint i = 0; i < segments->len / 2; i++) {
    struct path_segment swapped = all[i];
    all[i] = all[segments->len - 1 - i];
    all[segments->len - 1 - i] = swapped;
  }
}

struct critical_path *critical_path_find(struct performance *performance, GError **error) {
  struct critical_path *path = g_new0(struct critical_path, 1);
  path->segments = g_array_new(false, false, sizeof(struct path_segment));
  delays_report_to(performance->delays, error);
  // Each step uses a wait up, so the walk ends even if clocks disagree.
  for (struct path_segment segment = find_end(performance); segment.end;) {
    struct delay wait = {0};
    if (delays_take_last(performance->delays, segment.thread, segment.end, &wait)) {
      segment.begin = wait.end;
      segment.site = place_of_id(performance->model->trace, wait.site)->id;
      segment.entry = wait.cause == DELAY_BIRTH ? "creation" : wait_cause_names[wait.cause];
    } else {
      wait.end = 0;
      segment.begin = MIN(performance->threads[segment.thread].begin, segment.end);
      segment.entry = "start";
    }
    if (segment.begin < segment.end)
      g_array_append_val(path->segments, segment);
    path->length += segment.end - segment.begin;
    segment = (struct path_segment){.end = wait.end, .thread = wait.cause_thread};
  }
  reverse(path->segments);
  if (*error)
    g_clear_pointer(&path, critical_path_free);
  return path;
}

void critical_path_free(struct critical_path *path) {
  g_array_unref(path->segments);
  g_clear_pointer(&path->functions, g_array_unref);
  g_clear_pointer(&path->lines, g_array_unref);
  g_free(path);
}

static void draw(void *context, struct emitter *canvas) {
  const struct marking *marking = context;
  const GArray *segments = marking->path->segments;
  for (guint i = 0; i < segments->len; i++) {
    const struct path_segment *segment = &g_array_index(segments, struct path_segment, i);
    const struct trace_thread *thread = marking->whole->threads[segment->thread].recorded;
    struct model_point begin = {model_find_thread(marking->model, thread->process->rank, thread->number),
                                marking->model->trace->sites->pdata[segment->site],
                                .time = MAX(segment->begin, thread->first_time)};
    if (begin.time < segment->end)
      overlay_aside(canvas, begin, segment->end,
                    (struct model_named){marking->label, marking->label, .text = segment->entry});
  }
}

static void free_marking(void *context) {
  struct marking *marking = context;
  critical_path_free(marking->path);
  model_close(marking->whole);
  g_free(marking);
}

bool critical_path_add_overlay(struct model *model, GError **error) {
  struct model *whole = model_open(model->trace, &(struct model_filter){.to = UINT64_MAX});
  struct performance *performance = performance_analyse(whole, error);
  struct critical_path *path = performance ? critical_path_find(performance, error) : NULL;
  g_clear_pointer(&performance, performance_free);
  if (!path) {
    model_close(whole);
    return false;
  }
  struct marking marking = {model, whole, path,
                            trace_add_label(model->trace, "critical path", "critical-path")};
  model_add_overlay(model, (struct model_overlay){g_memdup2(&marking, sizeof marking), draw, free_marking});
  return true;
}
