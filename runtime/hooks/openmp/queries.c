// The omp_get and omp_set functions. Their answers follow from the logged settings and team sizes.
#include "runtime/hooks/openmp/team.h"

#include <limits.h>

static struct controls *controls(void) { return &openmp_self->task->controls; }
static const struct team *team(void) { return openmp_self->member->team; }

static int reveal(int number) {
  RACES(reveal_thread());
  return number;
}

int openmp_get_thread_num(void) { return reveal(openmp_self->member->number); }
int openmp_get_team_num(void) { return reveal(team()->contention->team_number); }
int openmp_get_num_threads(void) { return openmp_self->member->team_size; }
int openmp_get_max_threads(void) { return controls()->threads; }
void openmp_set_num_threads(int threads) { controls()->threads = threads > 0 ? threads : 1; }
int openmp_get_thread_limit(void) { return controls()->thread_limit; }
int openmp_get_num_procs(void) { return openmp_self->settings->processors; }
int openmp_in_parallel(void) { return team()->active_level > 0; }
int openmp_get_level(void) { return team()->level; }
int openmp_get_active_level(void) { return team()->active_level; }
int openmp_get_dynamic(void) { return controls()->is_dynamic; }
void openmp_set_dynamic(int is_dynamic) { controls()->is_dynamic = is_dynamic; }
int openmp_get_nested(void) { return controls()->max_active_levels > 1; }
void openmp_set_nested(int is_nested) { controls()->max_active_levels = is_nested ? INT_MAX : 1; }
int openmp_get_max_active_levels(void) { return controls()->max_active_levels; }
int openmp_get_supported_active_levels(void) { return INT_MAX; }
int openmp_get_cancellation(void) { return openmp_self->settings->may_cancel; }
int openmp_get_max_task_priority(void) { return openmp_self->settings->max_task_priority; }
int openmp_get_num_teams(void) { return team()->contention->team_count; }
int openmp_get_max_teams(void) { return openmp_self->settings->teams; }
void openmp_set_num_teams(int teams) { openmp_self->settings->teams = teams; }
int openmp_get_teams_thread_limit(void) { return openmp_self->settings->teams_thread_limit; }
void openmp_set_teams_thread_limit(int limit) { openmp_self->settings->teams_thread_limit = limit; }
int openmp_get_default_device(void) { return controls()->default_device; }
void openmp_set_default_device(int device) { controls()->default_device = device; }
int openmp_is_initial_device(void) { return true; }
uintptr_t openmp_get_default_allocator(void) { return controls()->allocator; }
size_t openmp_get_stack_size(void) { return openmp_self->settings->stack_size; }
void openmp_set_stack_size(size_t size) { openmp_self->settings->stack_size = size; }
void openmp_set_small_stack_size(int size) { openmp_set_stack_size((size_t)size); }

void openmp_set_default_allocator(uintptr_t allocator) {
  if (allocator)
    controls()->allocator = allocator;
}

void openmp_set_max_active_levels(int levels) {
  if (levels >= 0)
    controls()->max_active_levels = levels;
}

void openmp_get_schedule(unsigned *schedule, int *chunk) {
  *schedule = controls()->schedule;
  *chunk = controls()->chunk;
}

void openmp_set_schedule(unsigned schedule, int chunk) {
  unsigned kind = schedule & ~SCHEDULE_MONOTONIC;
  if (kind < SCHEDULE_STATIC || kind > SCHEDULE_AUTO) {
    schedule = kind = SCHEDULE_STATIC;
    chunk = 0;
  }
  controls()->schedule = schedule;
  controls()->chunk = chunk > 0 && kind != SCHEDULE_AUTO ? chunk : kind != SCHEDULE_STATIC;
}

// Null if there is no such level.
static const struct member *ancestor(int level) {
  const struct member *member = openmp_self->member;
  if (level < 0 || level > member->team->level)
    return NULL;
  while (member->team->level > level)
    member = member->team->parent;
  return member;
}

int openmp_get_ancestor_thread_num(int level) {
  return reveal(ancestor(level) ? ancestor(level)->number : -1);
}
int openmp_get_team_size(int level) { return ancestor(level) ? ancestor(level)->team_size : -1; }

double openmp_get_wtick(void) { return 1.0 / SECOND; }

double openmp_get_wtime(void) {
  struct step step;
  step_enter(&step, CALL_omp_get_wtime, NULL, 0);
  return (double)step_finish(&step, (int64_t)os_now()) / SECOND;
}

// A soft pause must keep threadprivate variables, and so the threads.
int openmp_pause_resource_all(int kind) {
  enum { PAUSE_HARD = 2 };
  if (kind == PAUSE_HARD)
    workers_dismiss();
  return 0;
}

int openmp_pause_resource(int kind, int device) { return device == 0 ? openmp_pause_resource_all(kind) : 1; }
