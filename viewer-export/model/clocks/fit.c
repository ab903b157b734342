// Minimises the sum of 1 / slack^2 over all samples at once, by Newton's method. So the tightest samples
// decide, and no error adds up along a tree of hosts. Below a threshold the cost goes on as a parabola, which
// lets the search start from any error; the threshold then falls step by step. A weak pull towards the wall
// clock settles what the samples leave open. The cost is convex.
#include "viewer-export/model/clocks/fit.h"

#include "viewer-export/model/clocks/equations.h"
#include "viewer-export/model/clocks/graph.h"

#include <math.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_autofree

// In nanoseconds.
#define UNIT_SLACK 30e3 // costs as much as a usual offset or drift does
#define USUAL_OFFSET 1e6
#define USUAL_DRIFT 100e-6
#define LEAST_THRESHOLD 10.0
#define LEAST_SPREAD 200.0
#define PRECISION 2.0

enum { THRESHOLD_STEP = 4, SPREAD_PER_THRESHOLD = 10, STEPS_PER_THRESHOLD = 4, LAST_STEPS = 30, TRIALS = 30 };

// A clock's unknowns are what is added in its middle, and how much more at its end than at its start.
struct fit {
  GArray *samples;
  size_t size;
  double *unknowns;
  double *so_far;  // what earlier fits have added, against the group's first clock
  double *spreads; // what is usual
  double threshold;
  struct equations equations;
  double unit_slack;
};

struct cost {
  double value;
  double slope;
  double curvature;
};

static inline double slack_of(const struct sample *sample, const double *unknowns) {
  const double *from = &unknowns[2 * (size_t)sample->from];
  const double *to = &unknowns[2 * (size_t)sample->to];
  return sample->slack + to[0] + to[1] * (sample->to_place - 0.5) - from[0] -
         from[1] * (sample->from_place - 0.5);
}

static inline struct cost cost_of_slack(const struct fit *fit, double slack) {
  double inverse = 1 / MAX(slack, fit->threshold);
  double ratio = MAX(fit->unit_slack, fit->threshold) * inverse;
  double value = ratio * ratio;
  double below = MIN(slack * inverse - 1, 0);
  return (struct cost){value * (1 - 2 * below + 3 * below * below), value * inverse * (6 * below - 2),
                       6 * value * inverse * inverse};
}

// Grows like a parabola, and then like a line, so that a clock may also be hours off.
static struct cost cost_of_unknown(const struct fit *fit, size_t i, double unknown) {
  double spread = MAX(fit->spreads[i], SPREAD_PER_THRESHOLD * fit->threshold);
  double total = fit->so_far[i] + unknown;
  double length = hypot(spread, total);
  double start = hypot(spread, fit->so_far[i]);
  return (struct cost){unknown * (total + fit->so_far[i]) / (length + start) / spread,
                       total / length / spread, 1 / length / spread};
}

static double cost_after(const struct fit *fit, const double *step, double length) {
  g_autofree double *unknowns = g_new0(double, fit->size);
  double sum = 0;
  for (size_t i = 0; i < fit->size; i++) {
    unknowns[i] = fit->unknowns[i] + length * step[i];
    sum += cost_of_unknown(fit, i, unknowns[i]).value;
  }
  FOR_EACH_SAMPLE(sample, fit->samples)
  sum += cost_of_slack(fit, slack_of(sample, unknowns)).value;
  return sum;
}

static void add_outer_product(equation_block block, double weight, double row_place, double column_place) {
  block[0][0] += weight;
  block[0][1] += weight * (column_place - 0.5);
  block[1][0] += weight * (row_place - 0.5);
  block[1][1] += weight * (row_place - 0.5) * (column_place - 0.5);
}

static void add_end(const struct equations *equations, size_t clock, double place, double pull,
                    double weight) {
  equations->right_side[2 * clock] += pull;
  equations->right_side[2 * clock + 1] += pull * (place - 0.5);
  add_outer_product(equations->diagonal[clock], weight, place, place);
}

static void set_up_equations(const struct fit *fit) {
  const struct equations *equations = &fit->equations;
  memset(equations->diagonal, 0, equations->count * sizeof(equation_block));
  for (size_t i = 0; i < fit->size; i++) {
    struct cost cost = cost_of_unknown(fit, i, fit->unknowns[i]);
    equations->right_side[i] = -cost.slope;
    equations->diagonal[i / 2][i % 2][i % 2] = cost.curvature;
  }
  GArray *couplings = g_array_set_size(equations->couplings, 0);
  struct coupling *pair = NULL;
  FOR_EACH_SAMPLE(sample, fit->samples) {
    if (!pair || pair->row != sample->from || pair->column != sample->to) {
      g_array_append_vals(couplings, &(struct coupling){sample->from, .column = sample->to}, 1);
      pair = &g_array_index(couplings, struct coupling, couplings->len - 1);
    }
    struct cost cost = cost_of_slack(fit, slack_of(sample, fit->unknowns));
    add_end(equations, sample->from, sample->from_place, cost.slope, cost.curvature);
    add_end(equations, sample->to, sample->to_place, -cost.slope, cost.curvature);
    add_outer_product(pair->block, -cost.curvature, sample->from_place, sample->to_place);
  }
}

// Newton's step is too long at a wall, and too short on the way from it. Returns 0 if none helps.
static double choose_length(const struct fit *fit, const double *step) {
  double start = cost_after(fit, step, 0);
  double length = 1;
  double cost = cost_after(fit, step, length);
  for (int i = 0; i < TRIALS && !(cost < start); i++)
    cost = cost_after(fit, step, length /= 2);
  for (int i = 0; i < TRIALS && length >= 1; i++) {
    double further = cost_after(fit, step, 2 * length);
    if (!(further < cost))
      break;
    cost = further;
    length *= 2;
  }
  return cost < start ? length : 0;
}

static void minimise(const struct fit *fit, int most_steps, double precision) {
  g_autofree double *step = g_new0(double, fit->size);
  for (int taken = 0; taken < most_steps; taken++) {
    set_up_equations(fit);
    equations_solve(&fit->equations, step);
    double longest = 0;
    for (size_t i = 0; i < fit->size; i++)
      longest = MAX(longest, fabs(step[i]));
    double length = longest < precision ? 0 : choose_length(fit, step);
    if (!(length > 0))
      return;
    for (size_t i = 0; i < fit->size; i++)
      fit->unknowns[i] += length * step[i];
  }
}

static void describe_clocks(const struct fit *fit, const struct trace *trace, const uint32_t *groups,
                            bool *is_fixed) {
  enum { MIDDLE = TRACE_CLOCK_SEGMENTS / 2, END = TRACE_CLOCK_SEGMENTS };
  g_autofree const int64_t **firsts = g_new0(const int64_t *, trace->clocks->len);
  for (size_t i = 0; i < trace->clocks->len; i++) {
    const struct trace_clock *clock = trace->clocks->pdata[i];
    is_fixed[i] = !firsts[groups[i]];
    if (is_fixed[i])
      firsts[groups[i]] = clock->corrections;
    fit->so_far[2 * i] = (double)(clock->corrections[MIDDLE] - firsts[groups[i]][MIDDLE]);
    fit->so_far[2 * i + 1] = (double)(clock->corrections[END] - clock->corrections[0]);
    fit->spreads[2 * i] = USUAL_OFFSET;
    fit->spreads[2 * i + 1] = LEAST_SPREAD + USUAL_DRIFT * (double)(clock->last - clock->first);
  }
}

struct line *fit_lines(const struct trace *trace, const GArray *samples, double scale) {
  size_t count = trace->clocks->len;
  struct line *lines = g_new0(struct line, count);
  g_autofree uint32_t *groups = graph_find_groups(samples, trace->clocks->len);
  g_autoptr(GArray) inside = g_array_new(false, false, sizeof(struct sample));
  FOR_EACH_SAMPLE(sample, samples)
  g_array_append_vals(inside, sample, groups[sample->from] == groups[sample->to]);
  if (!inside->len)
    return lines;
  g_autofree double *vectors = g_new0(double, 8 * count);
  g_autofree bool *is_fixed = g_new0(bool, count);
  g_autofree equation_block *diagonal = g_new0(equation_block, count);
  g_autoptr(GArray) couplings = g_array_new(false, false, sizeof(struct coupling));
  struct fit fit = {inside,
                    2 * count,
                    vectors,
                    vectors + 2 * count,
                    vectors + 4 * count,
                    MAX(-samples_least_slack(inside), LEAST_THRESHOLD),
                    {count, is_fixed, diagonal, couplings, vectors + 6 * count},
                    scale > 0 ? scale * sqrt((double)count / inside->len) / 2 : UNIT_SLACK};
  describe_clocks(&fit, trace, groups, is_fixed);
  for (size_t i = 0; scale > 0 && i < fit.size; i++) {
    fit.so_far[i] = 0;
    fit.spreads[i] = scale;
  }
  while (fit.threshold > LEAST_THRESHOLD) {
    minimise(&fit, STEPS_PER_THRESHOLD, fit.threshold / THRESHOLD_STEP);
    fit.threshold = MAX(fit.threshold / THRESHOLD_STEP, LEAST_THRESHOLD);
  }
  minimise(&fit, LAST_STEPS, PRECISION);
  for (size_t i = 0; i < count; i++)
    lines[i] = (struct line){fit.unknowns[2 * i], fit.unknowns[2 * i + 1]};
  return lines;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
