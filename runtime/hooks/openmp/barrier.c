// Barriers and cancellation. A thread arrives once its own tasks and their descendants have finished, and
// runs the tasks of others until all have arrived.
#include "runtime/hooks/openmp/task.h"

struct arrival {
  const struct team *team;
  uint64_t barriers;
};

static bool have_all_arrived(void *context) {
  const struct arrival *arrival = context;
  return arrival->team->barriers != arrival->barriers;
}

static void restart_counters(struct team *team, enum call_id call) {
  team->arrivals = 0;
  atomic_store_explicit(&team->claimed, 0, memory_order_relaxed);
  atomic_store_explicit(&team->singles, 0, memory_order_relaxed);
  atomic_store_explicit(&team->ordered, 0, memory_order_relaxed);
  atomic_store_explicit(&team->has_tasks, false, memory_order_relaxed);
  team->was_cancelled = team->cancellation == CANCEL_REGION;
  if (!team->was_cancelled || call == CALL_omp_join)
    atomic_store_explicit(&team->cancellation, CANCEL_NOTHING, memory_order_relaxed);
}

// Ends the step of the last thread to arrive, and enters it again after the work.
static void work_alone(struct step *step, enum call_id call, void (*work)(void *), void *context) {
  enum { COMBINES_REDUCTION = -1 };
  struct team *team = openmp_self->member->team;
  const struct partrace_site *site = __partrace_tls.call_site;
  turnstile_pass(step, &team->turnstile);
  turnstile_unlock(&team->turnstile);
  step_finish(step, COMBINES_REDUCTION);
  RACES(mute(true));
  work(context);
  RACES(mute(false));
  __partrace_tls.call_site = site;
  step_enter(step, call, team, 0);
  turnstile_enter_at_begin(step, &team->turnstile);
}

void barrier_wait_with_work(enum call_id call, void (*work)(void *), void *context) {
  struct member *member = openmp_self->member;
  struct team *team = member->team;
  if (member->implicit_task.may_have_descendants)
    task_await_descendants();
  member->progress = (struct progress){0};
  RACES(arrive(team, work != NULL));

  struct step step;
  step_enter(&step, call, team, 0);
  turnstile_enter_at_begin(&step, &team->turnstile);
  struct arrival arrival = {team, team->barriers};
  bool is_last = ++team->arrivals == member->team_size;
  if (is_last && work)
    work_alone(&step, call, work, context);
  if (is_last) {
    restart_counters(team, call);
    if (!work)
      RACES(open_barrier(team));
  }
  turnstile_pass(&step, &team->turnstile);
  if (is_last) {
    team->last_arrival = team->turnstile.turn;
    team->barriers++;
  }
  turnstile_unlock(&team->turnstile);
  if (is_last)
    bell_ring(&team->bell);
  scheduler_wait(&step, have_all_arrived, &arrival, RUNS_ANY_TASK);
  step_finish_after(&step, team->last_arrival);
  // By now the leader may have given the team its next region.
  if (call != CALL_omp_join || member->number == 0)
    RACES(pass_barrier(team, work != NULL));
}

void barrier_wait(enum call_id call) { barrier_wait_with_work(call, NULL, NULL); }
void openmp_barrier(void) { barrier_wait(CALL_omp_barrier); }

int openmp_cancel_barrier(void) {
  barrier_wait(CALL_omp_barrier);
  return openmp_self->member->team->was_cancelled;
}

int openmp_cancel(CONSTRUCT, enum cancellation kind) {
  struct team *team = openmp_self->member->team;
  struct group *group = openmp_self->task->group;
  if (!openmp_self->settings->may_cancel || (kind == CANCEL_TASKGROUP && !group))
    return false;
  struct step step;
  step_enter(&step, CALL_omp_cancel, team, kind);
  turnstile_enter(&step, &team->turnstile);
  if (kind == CANCEL_TASKGROUP)
    group->is_cancelled = true;
  else if (team->cancellation != CANCEL_REGION)
    team->cancellation = kind;
  turnstile_leave(&step, &team->turnstile, 0);
  return true;
}

static bool is_cancelled(const struct team *team, enum cancellation kind) {
  if (kind != CANCEL_TASKGROUP)
    return team->cancellation == kind;
  const struct group *group = openmp_self->task->group;
  while (group && !group->is_cancelled)
    group = group->outer;
  return group || team->cancellation == CANCEL_REGION;
}

int openmp_cancellation_point(CONSTRUCT, enum cancellation kind) {
  struct team *team = openmp_self->member->team;
  if (!openmp_self->settings->may_cancel)
    return false;
  struct step step;
  step_enter(&step, CALL_omp_cancellation_point, team, kind);
  if (step_is_replayed(&step) ? !hook_poll_will_miss(&step.hook) : is_cancelled(team, kind)) {
    turnstile_enter(&step, &team->turnstile);
    turnstile_leave(&step, &team->turnstile, 0);
    return true;
  }
  if (step.is_logged)
    hook_poll_missed(&step.hook);
  step_leave(&step);
  return false;
}
