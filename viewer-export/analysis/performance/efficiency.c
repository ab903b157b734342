#include "viewer-export/analysis/performance/efficiency.h"

// Threads that follow one another in a lane count as one.
struct lane {
  struct tally_key key; // the rank and the lane
  uint64_t useful;
  uint64_t stalled;
  uint32_t thread; // its first
};

struct span {
  uint64_t begin;
  uint64_t end;
};

static void widen(struct span *span, uint64_t begin, uint64_t end) {
  *span = (struct span){span->end ? MIN(span->begin, begin) : begin, MAX(span->end, end)};
}

// Until `conclude`, the mean holds the sum, and the runtime the busiest's stalls.
static void compare(struct efficiency *efficiency, uint32_t thread, uint64_t useful, uint64_t stalled) {
  if (!efficiency->count++ || useful > efficiency->most_useful) {
    efficiency->most_useful = useful;
    efficiency->busiest = thread;
    efficiency->runtime = stalled;
  }
  efficiency->mean_useful += useful;
}

static void conclude(struct efficiency *efficiency, uint64_t runtime) {
  if (!efficiency->most_useful) {
    *efficiency = (struct efficiency){0};
    return;
  }
  efficiency->runtime = MAX(runtime - MIN(runtime, efficiency->runtime), efficiency->most_useful);
  efficiency->mean_useful /= efficiency->count;
  efficiency->load_balance = (double)efficiency->mean_useful / (double)efficiency->most_useful;
  efficiency->communication = (double)efficiency->most_useful / (double)efficiency->runtime;
  efficiency->parallel = efficiency->load_balance * efficiency->communication;
}

// A rank works for as long as the thread that starts and ends MPI does, or else as long as any. Its thread
// with the most time in MPI stands for it.
static struct span compare_rank(struct performance *performance, uint32_t first, uint32_t end) {
  struct span span = {0};
  const struct thread_times *starter = NULL;
  const struct thread_times *caller = NULL;
  for (const struct thread_times *times = &performance->threads[first]; times < &performance->threads[end];
       times++) {
    if (!times->end)
      continue;
    widen(&span, times->begin, times->end);
    if (times->activities[ACTIVITY_STARTUP])
      starter = times;
    if (!caller || times->activities[ACTIVITY_MPI] > caller->activities[ACTIVITY_MPI])
      caller = times;
  }
  if (starter)
    span = (struct span){starter->work_begin, starter->work_end};
  if (caller) {
    uint64_t lost = caller->activities[ACTIVITY_MPI] + caller->activities[ACTIVITY_RECORDER];
    compare(&performance->of_ranks, first, span.end - span.begin - MIN(lost, span.end - span.begin),
            caller->activities[ACTIVITY_RECORDER]);
  }
  return span;
}

// Such a thread, as `main` often is, takes no part in the work and no core either.
static bool only_joins(const struct thread_times *times) {
  return !times->shares_work && times->joining > (times->work_end - times->work_begin) / 10 * 9;
}

static void compare_threads(struct performance *performance) {
  struct tally lanes = TALLY_OF(struct lane);
  for (uint32_t i = 0; i < performance->model->thread_count; i++) {
    const struct thread_times *times = &performance->threads[i];
    const struct model_thread *thread = &performance->model->threads[i];
    if (!times->end || only_joins(times))
      continue;
    struct lane *lane = tally_obtain(&lanes, thread->rank, thread->recorded->lane);
    if (!lane->useful)
      lane->thread = i;
    lane->useful += times->activities[ACTIVITY_USEFUL];
    lane->stalled += times->activities[ACTIVITY_RECORDER];
  }
  for (uint32_t i = 0; i < lanes.count; i++) {
    const struct lane *lane = tally_at(&lanes, i);
    compare(&performance->of_threads, lane->thread, lane->useful, lane->stalled);
  }
  tally_clear(&lanes);
}

void efficiency_measure(struct performance *performance) {
  const struct model *model = performance->model;
  struct span whole = {0};
  struct span work = {0};
  for (uint32_t i = 0, first = 0; i < model->thread_count; i++) {
    const struct thread_times *times = &performance->threads[i];
    if (times->end)
      widen(&whole, times->begin, times->end);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
      performance->activities[activity] += times->activities[activity];
    if (i + 1 < model->thread_count && model->threads[i + 1].rank == model->threads[i].rank)
      continue;
    struct span span = compare_rank(performance, first, i + 1);
    if (span.end)
      widen(&work, span.begin, span.end);
    first = i + 1;
  }
  performance->duration = whole.end - whole.begin;
  if (performance->of_ranks.count < 2)
    performance->of_ranks = (struct efficiency){0};
  compare_threads(performance);
  conclude(&performance->of_ranks, work.end - work.begin);
  conclude(&performance->of_threads, work.end - work.begin);
}
