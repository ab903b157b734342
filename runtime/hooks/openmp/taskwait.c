// Waiting for tasks: taskwait, and taskgroups with their reductions.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/task.h"

#include <stdlib.h>
#include <string.h>

// libomp's `kmp_taskred_input_t`.
struct reduction_clause {
  void *shared;
  void *original;
  size_t size;
  void (*initialise)(void *copy, void *original);
  void (*destroy)(void *copy);
  void (*combine)(void *into, void *copy);
  uint32_t flags;
};

struct reduction {
  struct reduction_clause clause;
  void *_Atomic *copies; // by thread number; each thread makes its own when it first needs it
};

static bool is_zero(void *count) { return !*(_Atomic size_t *)count; }

// Returns behind the turnstile of the calling thread's task.
static void await_zero(struct step *step, _Atomic size_t *count, enum eligible_tasks eligible) {
  scheduler_wait(step, is_zero, (void *)count, eligible);
  turnstile_enter(step, &openmp_self->task->turnstile);
}

static void end_wait(struct step *step) {
  struct task *task = openmp_self->task;
  task->may_have_descendants = task->open_children;
  turnstile_leave(step, &task->turnstile, 0);
}

static void wait_for(enum call_id call, _Atomic size_t *count, enum eligible_tasks eligible) {
  struct step step;
  step_enter(&step, call, NULL, 0);
  await_zero(&step, count, eligible);
  end_wait(&step);
}

void task_await_descendants(void) {
  wait_for(CALL_omp_barrier_tasks, &openmp_self->member->implicit_task.open_children, RUNS_ANY_TASK);
}

int openmp_taskwait(void) {
  wait_for(CALL_omp_taskwait, &openmp_self->task->children, RUNS_DESCENDANTS);
  RACES(after_taskwait());
  return 0;
}

// Also comes before an undeferred task with dependences.
void openmp_wait_deps(CONSTRUCT, int count, const struct dependence_clause *items) {
  struct dependence_clauses clauses = {items, count};
  struct task placeholder = {.parent = openmp_self->task, .is_placeholder = true};
  struct turnstile *turnstile = &placeholder.parent->turnstile;
  struct step step;
  step_enter(&step, CALL_omp_taskwait, NULL, (uint64_t)count);
  turnstile_enter_at_begin(&step, turnstile);
  dependences_add(&placeholder, clauses);
  turnstile_pass(&step, turnstile);
  turnstile_unlock(turnstile);
  dependences_log(&step, clauses);
  await_zero(&step, &placeholder.blockers, RUNS_DESCENDANTS);
  dependences_remove(&placeholder);
  if (races_are_checked)
    dependences_tell_races(NULL, clauses);
  end_wait(&step);
}

void openmp_taskgroup(void) {
  struct task *task = openmp_self->task;
  struct group *group = visible_allocate(sizeof *group);
  *group = (struct group){.outer = task->group, .owner = task};
  task->group = group;
  step_note(CALL_omp_taskgroup, 0);
}

static void combine(const struct reduction *reduction) {
  for (int number = 0; number < openmp_self->member->team_size; number++) {
    void *copy = reduction->copies[number];
    if (!copy)
      continue;
    reduction->clause.combine(reduction->clause.shared, copy);
    if (reduction->clause.destroy)
      reduction->clause.destroy(copy);
    free(copy);
  }
  private_free((void *)reduction->copies);
}

void openmp_end_taskgroup(void) {
  struct task *task = openmp_self->task;
  struct group *group = task->group;
  wait_for(CALL_omp_end_taskgroup, &group->open_children, RUNS_DESCENDANTS);
  RACES(after_taskgroup(group));
  for (int i = 0; i < group->reduction_count; i++)
    combine(&group->reductions[i]);
  task->group = group->outer;
  private_free(group->reductions);
  free(group);
}

struct group *openmp_taskred_init(UNUSED int thread, int count, const struct reduction_clause *clauses) {
  struct group *group = openmp_self->task->group;
  group->reductions = private_allocate((size_t)count * sizeof *group->reductions);
  group->reduction_count = count;
  for (int i = 0; i < count; i++)
    group->reductions[i] = (struct reduction){
        clauses[i], private_allocate((size_t)openmp_self->member->team_size * sizeof(void *))};
  return group;
}

// Each thread of the region or loop reduces its own tasks into its own part.
struct group *openmp_taskred_modifier_init(CONSTRUCT, UNUSED int is_worksharing, int count,
                                           const struct reduction_clause *clauses) {
  openmp_taskgroup();
  return openmp_taskred_init(thread, count, clauses);
}

// A nested task knows the variable by its creator's copy.
static bool is_about(const struct reduction *reduction, const void *variable) {
  for (int number = 0; number < openmp_self->member->team_size; number++)
    if (reduction->copies[number] == variable)
      return true;
  return reduction->clause.shared == variable || reduction->clause.original == variable;
}

static void *own_copy(const struct reduction *reduction) {
  const struct reduction_clause *clause = &reduction->clause;
  void *_Atomic *slot = &reduction->copies[openmp_self->member->number];
  RACES(reveal_thread());
  if (!*slot) {
    *slot = memset(visible_allocate(clause->size), 0, clause->size);
    if (clause->initialise)
      clause->initialise(*slot, clause->original ? clause->original : clause->shared);
  }
  return *slot;
}

void *openmp_taskred_copy(UNUSED int thread, const struct group *group, void *variable) {
  for (group = group ? group : openmp_self->task->group; group; group = group->outer)
    for (int i = 0; i < group->reduction_count; i++)
      if (is_about(&group->reductions[i], variable))
        return own_copy(&group->reductions[i]);
  if (openmp_self->member->team_size == 1)
    return variable;
  os_message("OpenMP: in_reduction names a variable that no enclosing construct reduces");
  abort();
}

int openmp_in_final(void) { return (openmp_self->task->flags & TASK_IS_FINAL) != 0; }
int openmp_in_explicit_task(void) { return openmp_self->task->parent != NULL; }
