// The threads of teams. They are ordinary recorded threads, and end with the thread that leads them.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/team.h"

#include <errno.h>

RUNTIME_DATA RUNTIME_TLS struct openmp_thread *openmp_self;

// A thread of the program, with the team of one that surrounds all its regions.
struct initial_thread {
  struct openmp_thread thread;
  struct settings settings;
  struct contention_group contention;
  struct team team;
};

static pthread_key_t ending_key;

static void init_team(struct team *team) {
  team->leader.team = team;
  team->last = &team->leader;
}

struct invitation {
  struct member *member;
  uint64_t seen;
};

static bool is_invited(void *context) {
  const struct invitation *invitation = context;
  return invitation->member->invitations != invitation->seen;
}

// False if the worker is dismissed.
static bool await_invitation(struct invitation *invitation) {
  struct member *member = invitation->member;
  struct step step;
  __partrace_tls.call_site = NULL;
  step_enter(&step, CALL_omp_idle, NULL, (uint64_t)member->number);
  bell_await(&step, &member->bell, is_invited, invitation);
  if (step_is_replayed(&step))
    hook_await(&step.hook);
  invitation->seen++;
  uint64_t region = member->team->region;
  struct turnstile start = {.turn = member->team->start};
  turnstile_enter(&step, &start);
  turnstile_leave(&step, &start, (int64_t)region);
  return region != 0;
}

static void *work(void *member) {
  struct openmp_thread self = {.bound_place = -1, .is_worker = true};
  openmp_self = &self;
  for (struct invitation invitation = {.member = member}; await_invitation(&invitation);)
    region_run(member);
  threadprivate_destroy();
  workers_dismiss();
  openmp_self = NULL;
  return NULL;
}

static bool add_worker(struct team *team) {
  struct member *member = private_allocate(sizeof *member);
  member->team = team;
  member->number = team->last->number + 1;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, openmp_self->settings->stack_size);
  RACES(expect_worker());
  int error = pthread_create(&member->handle, &attributes, work, member);
  pthread_attr_destroy(&attributes);
  if (error) {
    os_message("OpenMP: the team has only %d threads: %s", member->number, os_error_text(-error));
    private_free(member);
    return false;
  }
  bell_count_threads(1);
  team->last->next = member;
  team->last = member;
  return true;
}

struct team *workers_take_team(int size) {
  struct team **spare = &openmp_self->spare_teams[size > 1];
  struct team *team = *spare;
  if (team)
    *spare = team->next_spare;
  else
    init_team(team = private_allocate(sizeof *team));
  while (team->last->number + 1 < size && add_worker(team)) {
  }
  team->size = min_int(size, team->last->number + 1);
  return team;
}

void workers_return_team(struct team *team) {
  struct team **spare = &openmp_self->spare_teams[team->last->number > 0];
  team->next_spare = *spare;
  *spare = team;
}

void workers_invite(struct team *team, enum call_id call) {
  struct step step;
  struct turnstile start = {0};
  step_enter(&step, call, NULL, 0);
  team->region = call == CALL_omp_bookkeeping ? 0 : step_take_number(&step);
  turnstile_follow(&step, &start);
  step_end(&step, team->size);
  turnstile_pass(&step, &start);
  team->start = start.turn;
  for (struct member *member = team->leader.next; member && member->number < team->size;
       member = member->next) {
    member->invitations++;
    bell_ring(&member->bell);
  }
  step_leave(&step);
}

static void end_team(struct team *team) {
  team->size = team->last->number + 1;
  if (team->size > 1)
    workers_invite(team, CALL_omp_bookkeeping);
  for (struct member *member = team->leader.next; member; member = member->next)
    pthread_join(member->handle, NULL);
  bell_count_threads(1 - team->size);
  for (struct member *member = team->leader.next, *next = NULL; member; member = next) {
    next = member->next;
    private_free(member);
  }
  private_free(team);
}

void workers_dismiss(void) {
  __partrace_tls.call_site = NULL;
  for (int has_workers = 0; has_workers < 2; has_workers++)
    for (struct team **spare = &openmp_self->spare_teams[has_workers], *team = NULL; (team = *spare);) {
      *spare = team->next_spare;
      end_team(team);
    }
}

static void end_initial_thread(void *argument) {
  struct initial_thread *initial = argument;
  if (openmp_self != &initial->thread)
    return;
  workers_dismiss();
  threadprivate_destroy();
  openmp_self = NULL;
  settings_free(&initial->settings);
  private_free(initial);
}

// After the program's own destructors, which may still start regions.
__attribute__((destructor(101))) static void end_process(void) {
  if (openmp_self)
    workers_dismiss();
}

static void forget_workers(void) {
  if (openmp_self)
    openmp_self->spare_teams[true] = NULL;
}

static void prepare_process(void) {
  pthread_key_create(&ending_key, end_initial_thread);
  pthread_atfork(NULL, NULL, forget_workers);
}

void workers_adopt_thread(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  struct initial_thread *initial = private_allocate(sizeof *initial);
  settings_load(&initial->settings);
  struct step step;
  step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  pthread_once(&once, prepare_process);
  pthread_setspecific(ending_key, initial);
  step_leave(&step);

  struct team *team = &initial->team;
  init_team(team);
  initial->contention.team_count = 1;
  team->settings = &initial->settings;
  team->contention = &initial->contention;
  team->controls = initial->settings.controls;
  team->binding = team->controls.binding;
  team->reduction_lock = &team->own_reduction_lock;
  team->size = 1;
  initial->thread.bound_place = -1;
  openmp_self = &initial->thread;
  region_enter(&team->leader);
}
