// A group that only hears from others is delayed as a whole. Then the corrections are bent near each sample
// that is still violated, until none is.
#include "viewer-export/model/clocks/repair.h"

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_autofree

// In nanoseconds. Slack covers rounding, and the model's spreading of equal times.
#define LEAST_SLACK 10.0
#define AIMED_SLACK 100.0
#define OVERSHOOT 1.5 // speeds up the sweeps, and must be below 2

enum { MOST_SWEEPS = 300 };

static void lift(struct between at, double amount) {
  double norm = at.weight * at.weight + (1 - at.weight) * (1 - at.weight);
  at.knots[0] += amount * (1 - at.weight) / norm;
  at.knots[1] += amount * at.weight / norm;
}

static int compare_addressees(const void *left, const void *right, void *groups) {
  uint32_t a = ((const uint32_t *)groups)[((const struct sample *)left)->to];
  uint32_t b = ((const uint32_t *)groups)[((const struct sample *)right)->to];
  return (a > b) - (a < b);
}

static void delay_groups(const GArray *samples, const uint32_t *groups, uint32_t count,
                         adjustment *adjustments) {
  g_autoptr(GArray) across = g_array_new(false, false, sizeof(struct sample));
  FOR_EACH_SAMPLE(sample, samples)
  g_array_append_vals(across, sample, groups[sample->from] != groups[sample->to]);
  g_array_sort_with_data(across, compare_addressees, (void *)groups);
  g_autofree double *delays = g_new0(double, count);
  FOR_EACH_SAMPLE(sample, across) {
    double slack = samples_adjust_slack(sample, adjustments) - delays[groups[sample->from]];
    if (slack < LEAST_SLACK)
      delays[groups[sample->to]] = MAX(delays[groups[sample->to]], AIMED_SLACK - slack);
  }
  for (size_t clock = 0; clock < count; clock++)
    for (size_t knot = 0; knot <= TRACE_CLOCK_SEGMENTS; knot++)
      adjustments[clock][knot] += delays[groups[clock]];
}

// Returns whether it has changed anything.
static bool bend(const GArray *samples, adjustment *adjustments) {
  bool has_changed = false;
  FOR_EACH_SAMPLE(sample, samples) {
    double slack = samples_adjust_slack(sample, adjustments);
    if (slack >= LEAST_SLACK)
      continue;
    double half = (AIMED_SLACK - slack) * OVERSHOOT / 2;
    lift(samples_locate(adjustments, sample->to, sample->to_place), half);
    lift(samples_locate(adjustments, sample->from, sample->from_place), -half);
    has_changed = true;
  }
  return has_changed;
}

void repair_order(GArray *samples, const uint32_t *groups, uint32_t clock_count, adjustment *adjustments) {
  delay_groups(samples, groups, clock_count, adjustments);
  for (int sweep = 0; sweep < MOST_SWEEPS && bend(samples, adjustments); sweep++)
    continue;
  FOR_EACH_SAMPLE(sample, samples)
  sample->slack = samples_adjust_slack(sample, adjustments);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
