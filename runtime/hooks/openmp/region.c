// Parallel regions and leagues of teams.
#include "runtime/hooks/openmp/team.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REGISTER_ARGUMENTS = 4 };

void openmp_invoke(int *thread, int *number, void *routine, size_t count, void **arguments);

static int max_int(int a, int b) { return a > b ? a : b; }

static struct float_modes get_float_modes(void) {
  enum { SSE_FLAGS = 0x3f };
  struct float_modes modes = {.sse = __builtin_ia32_stmxcsr() & ~SSE_FLAGS};
  __asm__ volatile("fnstcw %0" : "=m"(modes.x87));
  return modes;
}

static void set_float_modes(struct float_modes modes) {
  struct float_modes present = get_float_modes();
  if (present.sse != modes.sse)
    __builtin_ia32_ldmxcsr(modes.sse);
  if (present.x87 != modes.x87)
    __asm__ volatile("fnclex; fldcw %0" : : "m"(modes.x87));
}

void region_enter(struct member *member) {
  struct openmp_thread *self = openmp_self;
  struct team *team = member->team;
  self->settings = team->settings;
  self->member = member;
  self->task = &member->implicit_task;
  self->task->controls = team->controls;
  self->task->team = team;
  member->team_size = team->size;
  member->doacross_count = 0;
  affinity_place(member);
}

// Under a limit, nested regions race for the threads that are left.
static int reserve_threads(struct contention_group *contention, int wanted, int limit) {
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  int busy = contention->workers;
  int size = 1;
  do
    size = max_int(1, min_int(wanted, limit - busy));
  while (!atomic_compare_exchange_weak(&contention->workers, &busy, busy + size - 1));
  return (int)step_finish(&step, size);
}

static int thread_limit(const struct controls *controls) {
  return controls->is_dynamic ? min_int(controls->thread_limit, openmp_self->settings->processors)
                              : controls->thread_limit;
}

// Recorded workers cannot follow a leader that a library has called back from inside a wrapper.
static bool may_start_threads(void) {
  return !thread_self || !thread_self->is_parked || mode_get() == MODE_OFF;
}

static int choose_size(int requested) {
  const struct controls *controls = &openmp_self->task->controls;
  const struct team *outer = openmp_self->member->team;
  int size = requested > 0 ? requested : controls->threads;
  if (size == 1 || outer->active_level >= controls->max_active_levels || !may_start_threads())
    return 1;
  return thread_limit(controls) == INT_MAX ? size
                                           : reserve_threads(outer->contention, size, thread_limit(controls));
}

// A team for a region inside the calling thread's present one. Uses up the thread's request.
static struct team *form_team(int size) {
  struct openmp_thread *self = openmp_self;
  const struct partrace_site *site = __partrace_tls.call_site;
  struct team *team = workers_take_team(size);
  const struct team *outer = self->member->team;
  team->site = __partrace_tls.call_site = site;
  team->settings = self->settings;
  team->parent = self->member;
  team->parent_task = self->task;
  team->contention = outer->contention;
  // Nested teams may reduce into the same variable, but a combiner's own regions must not wait for it.
  team->reduction_lock = self->member->is_combining ? &team->own_reduction_lock : outer->reduction_lock;
  team->controls = self->task->controls;
  team->binding =
      team->controls.binding && self->request.binding ? self->request.binding : team->controls.binding;
  team->float_modes = get_float_modes();
  team->is_league = false;
  team->level = outer->level + 1;
  team->active_level = outer->active_level + (team->size > 1);
  self->request = (struct request){0};
  return team;
}

static void inherit_listed_controls(struct team *team) {
  if (team->level >= LISTED_LEVELS)
    return;
  if (team->settings->threads[team->level] > 0)
    team->controls.threads = team->settings->threads[team->level];
  if (team->controls.binding && team->settings->bindings[team->level])
    team->controls.binding = team->settings->bindings[team->level];
}

// As in libomp, the leader gets its floating-point modes back.
static void disband(struct team *team) {
  set_float_modes(team->float_modes);
  openmp_self->member = team->parent;
  openmp_self->task = team->parent_task;
  workers_return_team(team);
}

static void invoke(const struct team *team, int number) {
  int thread = 0;
  openmp_invoke(&thread, &number, team->routine, team->argument_count, team->arguments);
}

// `frame` lies above all that the thread keeps on its stack for the region.
static void enter_for_races(const struct team *team, bool may_have_rivals, const void *frame) {
  RACES(enter_region((struct race_region){team, team->is_league ? 1 : team->size,
                                          team->contention->team_number, may_have_rivals},
                     frame));
}

// Each member of a league is the initial thread of a team of its own.
static void run_in_league(struct member *member) {
  const struct team *league = member->team;
  struct contention_group contention = {.team_number = member->number, .team_count = league->size};
  struct team *team = form_team(1);
  team->contention = &contention;
  team->level = league->level;
  region_enter(&team->leader);
  RACES(fork(team));
  enter_for_races(team, league->size > 1 || league->may_be_larger, __builtin_frame_address(0));
  invoke(league, 0);
  if (openmp_self->task->may_have_descendants)
    barrier_wait(CALL_omp_barrier);
  RACES(leave_region());
  disband(team);
}

void region_run(struct member *member) {
  const struct partrace_site *site = __partrace_tls.call_site = member->team->site;
  region_enter(member);
  enter_for_races(member->team, false, __builtin_frame_address(0));
  set_float_modes(member->team->float_modes);
  if (member->team->is_league)
    run_in_league(member);
  else
    invoke(member->team, member->number);
  __partrace_tls.call_site = site;
  barrier_wait(CALL_omp_join);
  RACES(leave_region());
}

static void lead(struct team *team, enum call_id call, void *routine, int count, va_list list) {
  void *arguments[count + REGISTER_ARGUMENTS];
  for (int i = 0; i < count + REGISTER_ARGUMENTS; i++)
    arguments[i] = i < count ? va_arg(list, void *) : NULL;
  team->routine = routine;
  team->arguments = arguments;
  team->argument_count = (size_t)count;
  RACES(fork(team));
  workers_invite(team, call);
  region_run(&team->leader);
  disband(team);
}

void openmp_fork_call(UNUSED const struct location *location, int count, void *routine, ...) {
  int size = choose_size(openmp_self->request.threads);
  struct team *team = form_team(size);
  inherit_listed_controls(team);
  va_list list;
  va_start(list, routine);
  lead(team, CALL_omp_parallel, routine, count, list);
  va_end(list);
  if (thread_limit(&openmp_self->task->controls) != INT_MAX)
    openmp_self->member->team->contention->workers -= size - 1;
}

void openmp_fork_call_if(const struct location *location, UNUSED int count, void *routine, int condition,
                         void *argument) {
  if (!condition)
    openmp_self->request.threads = 1;
  openmp_fork_call(location, 1, routine, argument);
}

// The sizes are those that libomp chooses.
void openmp_fork_teams(UNUSED const struct location *location, int count, void *routine, ...) {
  const struct settings *settings = openmp_self->settings;
  struct request request = openmp_self->request;
  int teams =
      min_int(request.teams > 0 ? request.teams : max_int(settings->teams, 1), settings->league_limit);
  struct team *league = form_team(may_start_threads() ? teams : 1);
  league->is_league = true;
  league->may_be_larger = request.teams != 1;
  league->level--;
  league->active_level = league->parent->team->active_level;
  league->binding = league->binding ? BIND_SPREAD : BIND_NEVER;
  struct controls *controls = &league->controls;
  int threads =
      settings->teams_thread_limit > 0 ? settings->teams_thread_limit : settings->processors / teams;
  threads = request.threads > 0 ? request.threads : min_int(threads, controls->thread_limit);
  controls->thread_limit =
      max_int(1, min_int(min_int(threads, controls->threads), settings->league_limit / teams));
  controls->threads = controls->thread_limit;
  va_list list;
  va_start(list, routine);
  lead(league, CALL_omp_teams, routine, count, list);
  va_end(list);
}

void openmp_serialized_parallel(void) {
  struct team *team = form_team(1);
  inherit_listed_controls(team);
  RACES(fork(team));
  workers_invite(team, CALL_omp_parallel);
  region_enter(&team->leader);
  enter_for_races(team, false, NULL);
}

void openmp_end_serialized_parallel(void) {
  barrier_wait(CALL_omp_join);
  RACES(leave_region());
  disband(openmp_self->member->team);
}

void openmp_push_num_threads(CONSTRUCT, int threads) { openmp_self->request.threads = threads; }
void openmp_push_proc_bind(CONSTRUCT, enum binding binding) { openmp_self->request.binding = binding; }

void openmp_push_num_teams(CONSTRUCT, int teams, int threads) {
  openmp_self->request = (struct request){.teams = teams, .threads = threads};
}

void openmp_push_team_range(CONSTRUCT, UNUSED int fewest, int most, int threads) {
  openmp_push_num_teams(location, thread, most, threads);
}

void openmp_set_thread_limit(CONSTRUCT, int limit) {
  if (limit > 0)
    openmp_self->task->controls.thread_limit = limit;
}

int openmp_nothing(void) { return 0; }
void openmp_flush(void) {
  atomic_thread_fence(memory_order_seq_cst);
  RACES(fence());
}

// The error directive.
void openmp_error(const struct location *location, int severity, const char *message) {
  enum { WARNING = 1 };
  const char *file = location ? location->source + 1 : "unknown";
  (void)fprintf(stderr, "OMP: %s: %.*s: Encountered user-directed %s: %s.\n",
                severity == WARNING ? "Warning" : "Error", (int)strcspn(file, ";"), file,
                severity == WARNING ? "warning" : "error", message ? message : "");
  if (severity != WARNING)
    abort();
}
