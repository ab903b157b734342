// While lines leave samples violated, further lines are fitted in overlapping windows of half the width, and
// blended. A blend of solutions that satisfy a sample satisfies it too.
#include "viewer-export/model/clocks/curve.h"

#include "viewer-export/model/clocks/fit.h"
#include "viewer-export/model/clocks/graph.h"
#include "viewer-export/trace/timebase.h"

#include <math.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_autofree

// Where each of the corrections lies in the whole run, from 0 to 1. Windows must be the same for all clocks.
static adjustment *find_positions(const struct trace *trace, adjustment *adjustments) {
  adjustment *positions = g_new0(adjustment, trace->clocks->len);
  double first = INFINITY;
  double last = -INFINITY;
  for (size_t i = 0; i < trace->clocks->len; i++) {
    const struct trace_clock *clock = trace->clocks->pdata[i];
    for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++)
      positions[i][knot] =
          adjustments[i][knot] +
          (double)timebase_convert(clock, clock->first + (uint64_t)((double)knot / clock->segments_per_ns));
    first = fmin(first, positions[i][0]);
    last = fmax(last, positions[i][TRACE_CLOCK_SEGMENTS]);
  }
  for (size_t i = 0; i < trace->clocks->len; i++)
    for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++)
      positions[i][knot] = (positions[i][knot] - first) / fmax(last - first, 1);
  return positions;
}

// The samples around `middle`, as `adjustments` leave them, with their places in the window.
static GArray *select_samples(const GArray *samples, adjustment *adjustments, adjustment *positions,
                              double middle, double width) {
  GArray *selected = g_array_new(false, false, sizeof(struct sample));
  FOR_EACH_SAMPLE(sample, samples) {
    double from =
        (samples_value_at(samples_locate(positions, sample->from, sample->from_place)) - middle) / width;
    double to = (samples_value_at(samples_locate(positions, sample->to, sample->to_place)) - middle) / width;
    if (fabs(to) > 0.5 || fabs(from) > 1)
      continue;
    struct sample moved = {sample->from, sample->to, from + 0.5, to + 0.5,
                           samples_adjust_slack(sample, adjustments)};
    g_array_append_val(selected, moved);
  }
  return selected;
}

static double find_worst_violation(const GArray *samples, const uint32_t *groups, adjustment *adjustments) {
  double worst = 0;
  FOR_EACH_SAMPLE(sample, samples)
  if (groups[sample->from] == groups[sample->to])
    worst = fmax(worst, -samples_adjust_slack(sample, adjustments));
  return worst;
}

static void add_windows(const struct trace *trace, const GArray *samples, size_t steps, double scale,
                        adjustment *adjustments) {
  size_t count = trace->clocks->len;
  g_autofree adjustment *before = g_memdup2(adjustments, count * sizeof *adjustments);
  g_autofree adjustment *positions = find_positions(trace, before);
  double width = 2 / (double)steps;
  for (size_t step = 0; step <= steps; step++) {
    double middle = (double)step / (double)steps;
    g_autoptr(GArray) selected = select_samples(samples, before, positions, middle, width);
    g_autofree struct line *lines = fit_lines(trace, selected, scale);
    for (size_t i = 0; i < count; i++)
      for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++) {
        double from_middle = (positions[i][knot] - middle) / width;
        adjustments[i][knot] +=
            fmax(1 - 2 * fabs(from_middle), 0) * (lines[i].middle + lines[i].rise * from_middle);
      }
  }
}

void curve_fit(const struct trace *trace, const GArray *samples, adjustment *adjustments) {
  enum { MOST_STEPS = TRACE_CLOCK_SEGMENTS / 2 };
  g_autofree struct line *lines = fit_lines(trace, samples, 0);
  for (size_t i = 0; i < trace->clocks->len; i++)
    for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++)
      adjustments[i][knot] += lines[i].middle + lines[i].rise * ((double)knot / TRACE_CLOCK_SEGMENTS - 0.5);
  g_autofree uint32_t *groups = graph_find_groups(samples, trace->clocks->len);
  double worst = find_worst_violation(samples, groups, adjustments);
  size_t size = trace->clocks->len * sizeof *adjustments;
  for (size_t steps = 4; steps <= MOST_STEPS && worst > 0; steps *= 2) {
    g_autofree adjustment *trial = g_memdup2(adjustments, size);
    add_windows(trace, samples, steps, worst, trial);
    double left = find_worst_violation(samples, groups, trial);
    if (left < worst) {
      memcpy(adjustments, trial, size);
      worst = left;
    }
  }
}
// NOLINTEND(clang-analyzer-unix.Malloc)
