// Which samples are the tightest depends on the corrections, so the trace is read more than once: twice to
// fit lines, and again while the last change may have left something violated that no sample shows.
#include "viewer-export/model/clocks.h"

#include "viewer-export/model/clocks/cache.h"
#include "viewer-export/model/clocks/curve.h"
#include "viewer-export/model/clocks/graph.h"
#include "viewer-export/model/clocks/repair.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/timebase.h"

#include <math.h>

enum { FITS = 2, MOST_READINGS = 12 };
#define LARGEST_CORRECTION 4e18

// Returns the most that any time has moved.
static double apply(struct trace *trace, adjustment *adjustments) {
  double largest = 0;
  for (guint i = 0; i < trace->clocks->len; i++) {
    struct trace_clock *clock = trace->clocks->pdata[i];
    clock->is_corrected = true;
    for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++) {
      double change = adjustments[i][knot];
      if (fabs(change + (double)clock->corrections[knot]) < LARGEST_CORRECTION)
        clock->corrections[knot] += llround(change);
      largest = MAX(largest, fabs(change));
    }
  }
  timebase_apply(trace);
  return largest;
}

static double adjust(struct trace *trace, GArray *samples, bool fits) {
  g_autofree adjustment *adjustments = g_new0(adjustment, trace->clocks->len);
  g_autofree uint32_t *groups = graph_find_groups(samples, trace->clocks->len);
  if (fits)
    curve_fit(trace, samples, adjustments);
  repair_order(samples, groups, trace->clocks->len, adjustments);
  return apply(trace, adjustments);
}

static bool find_corrections(struct trace *trace) {
  g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
  for (int reading = 0; reading < MOST_READINGS; reading++) {
    g_autoptr(GArray) found = samples_gather(trace, reading > 0);
    if (!found)
      return false;
    double least_slack = samples_least_slack(found);
    if (!found->len || (reading >= FITS && least_slack >= 0))
      break;
    g_array_append_vals(samples, found->data, found->len);
    double moved = adjust(trace, samples, reading < FITS);
    if (reading > 0 && 2 * moved < least_slack)
      break;
    // The first samples were chosen under a wrong drift, and their slacks may be too large to be exact.
    if (!reading)
      g_array_set_size(samples, 0);
  }
  graph_estimate_bounds(trace, samples);
  return true;
}

void clocks_correct(struct trace *trace) {
  if (trace->clocks->len < 2 || trace->imported || outcome_is_running(trace))
    return;
  if (cache_load(trace))
    timebase_apply(trace);
  else if (find_corrections(trace))
    cache_store(trace);
}

uint64_t clocks_bound(const struct trace *trace) {
  uint64_t bound = 0;
  for (guint i = 0; i < trace->clocks->len; i++)
    bound = MAX(bound, ((const struct trace_clock *)trace->clocks->pdata[i])->bound);
  return bound;
}

static double correction_rate(const struct trace_clock *clock) {
  return (double)(clock->corrections[TRACE_CLOCK_SEGMENTS] - clock->corrections[0]) /
         MAX((double)(clock->last - clock->first), 1);
}

double clocks_drift(const struct trace *trace, const struct trace_clock *clock) {
  return correction_rate(trace->clocks->pdata[0]) - correction_rate(clock);
}

int64_t clocks_offset(const struct trace *trace, const struct trace_clock *clock) {
  const struct trace_clock *first = trace->clocks->pdata[0];
  return first->corrections[TRACE_CLOCK_SEGMENTS / 2] - clock->corrections[TRACE_CLOCK_SEGMENTS / 2];
}
