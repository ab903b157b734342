// A task's life. It is created, runs, and finishes once its event, if any, is fulfilled too; its parent's
// taskwait and its dependent siblings then go on. It is closed, and freed, when its descendants are.
#include "runtime/hooks/openmp/task.h"

#include "runtime/hooks/openmp/memory.h"

#include <stdlib.h>
#include <string.h>

// As in libomp, a thread with this many tasks queued runs new ones at once.
enum { QUEUE_LIMIT = 256 };

// The body has its own cache lines, since only the program's accesses need permissions.
#define BODY_OFFSET ((sizeof(struct task) + PARTRACE_LINE_SIZE - 1) / PARTRACE_LINE_SIZE * PARTRACE_LINE_SIZE)

struct task *task_of(struct task_body *body) { return (struct task *)((char *)body - BODY_OFFSET); }
static struct task_body *body_of(struct task *task) {
  return (struct task_body *)((char *)task + BODY_OFFSET);
}

struct task_body *openmp_task_alloc(CONSTRUCT, int flags, size_t body_size, size_t shared_size,
                                    int (*routine)(int, struct task_body *)) {
  struct task *parent = openmp_self->task;
  body_size = (body_size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
  struct task *task = visible_allocate(BODY_OFFSET + body_size + shared_size);
  *task = (struct task){.controls = parent->controls,
                        .parent = parent,
                        .group = parent->group,
                        .team = parent->team,
                        .depth = parent->depth + 1,
                        .flags = flags | (parent->flags & TASK_IS_FINAL),
                        .body_size = body_size,
                        .shared_size = shared_size,
                        .missing_ends = 1};
  struct task_body *body = body_of(task);
  body->shared = shared_size ? (char *)body + body_size : NULL;
  body->routine = routine;
  body->part = 0;
  return body;
}

struct task_body *task_clone(struct task_body *pattern) {
  const struct task *task = task_of(pattern);
  struct task_body *body = openmp_task_alloc(NULL, 0, task->flags, task->body_size, task->shared_size, NULL);
  void *shared = body->shared;
  memcpy(body, pattern, task->body_size + task->shared_size);
  body->shared = shared;
  return body;
}

static void destroy_private_variables(struct task *task) {
  if (task->flags & TASK_HAS_DESTRUCTORS)
    body_of(task)->destructors(0, body_of(task));
}

void task_discard(struct task *task) {
  destroy_private_variables(task);
  free(task);
}

static void enter_for_bookkeeping(struct step *step, struct turnstile *turnstile) {
  step_enter(step, CALL_omp_bookkeeping, NULL, 0);
  turnstile_enter(step, turnstile);
}

// A thread from outside the team may fulfil an event.
static void queue_released(struct task *ready) {
  struct team *team = ready->team;
  struct member *member =
      openmp_self && openmp_self->member->team == team ? openmp_self->member : &team->leader;
  struct step step;
  enter_for_bookkeeping(&step, &member->queue.turnstile);
  for (struct task *next = NULL; ready; ready = next) {
    next = ready->newer;
    scheduler_push(&member->queue, ready);
  }
  turnstile_leave(&step, &member->queue.turnstile, 0);
}

// Behind the parent's turnstile, which also keeps the team alive. Returns whether the parent is now closed
// too.
static bool count_as_closed(struct task *task) {
  struct task *parent = task->parent;
  if (task->group && task->group->owner == parent)
    count_add(&task->group->open_children, -1);
  count_add(&parent->open_children, -1);
  bell_ring(&task->team->bell);
  return !parent->open_children && parent->has_finished;
}

static void close_with_ancestors(struct task *task) {
  for (bool is_closed = true; is_closed;) {
    struct task *parent = task->parent;
    struct step step;
    enter_for_bookkeeping(&step, &parent->turnstile);
    is_closed = count_as_closed(task);
    turnstile_leave(&step, &parent->turnstile, 0);
    free(task);
    task = parent;
  }
}

// Ends the open step.
static void finish(struct step *step, struct task *task) {
  struct task *parent = task->parent;
  bool is_leaf = !task->may_have_descendants;
  turnstile_enter(step, &parent->turnstile);
  RACES(free_task(task->race));
  struct task *ready = dependences_remove(task);
  count_add(&parent->children, -1);
  bool closes_parent = is_leaf && count_as_closed(task);
  if (!is_leaf)
    bell_ring(&task->team->bell);
  turnstile_leave(step, &parent->turnstile, 0);
  if (ready)
    queue_released(ready);
  if (is_leaf) {
    free(task);
    if (closes_parent)
      close_with_ancestors(parent);
    return;
  }
  enter_for_bookkeeping(step, &task->turnstile);
  task->has_finished = true;
  bool is_closed = !task->open_children;
  turnstile_leave(step, &task->turnstile, 0);
  if (is_closed)
    close_with_ancestors(task);
}

// The end of the body, or the event.
static void reach_end(enum call_id call, struct task *task) {
  struct step step;
  step_enter(&step, call, NULL, task->number);
  if (task->flags & TASK_IS_DETACHABLE) {
    turnstile_enter(&step, &task->turnstile);
    bool must_wait = --task->missing_ends > 0;
    turnstile_leave(&step, &task->turnstile, must_wait && call == CALL_omp_task_end);
    if (must_wait)
      return;
    step_enter(&step, CALL_omp_bookkeeping, NULL, 0);
  }
  finish(&step, task);
}

// An untied task returns at each scheduling point, after asking to be queued again. Here it stays tied.
static void run_parts_and_end(struct task *task, struct task *suspended) {
  while (task->has_next_part) {
    task->has_next_part = false;
    body_of(task)->routine(0, body_of(task));
  }
  destroy_private_variables(task);
  RACES(end_task(task->race));
  openmp_self->task = suspended;
  __partrace_tls.call_site = task->site;
  reach_end(CALL_omp_task_end, task);
}

void task_run(struct task *task) {
  struct task *suspended = openmp_self->task;
  openmp_self->task = task;
  RACES(begin_task(task->race, __builtin_frame_address(0)));
  task->has_next_part =
      task->flags & TASK_IS_DETACHABLE || !openmp_cancellation_point(NULL, 0, CANCEL_TASKGROUP);
  run_parts_and_end(task, suspended);
}

// Needs no order: counts commute, and none is decided on before the parent's own thread passes its turnstile.
static void count_as_open(const struct task *task) {
  struct task *parent = task->parent;
  parent->may_have_descendants = true;
  lock_acquire(&parent->turnstile.lock);
  count_add(&parent->children, 1);
  count_add(&parent->open_children, 1);
  if (task->group && task->group->owner == parent)
    count_add(&task->group->open_children, 1);
  turnstile_unlock(&parent->turnstile);
}

// These two end the step, and return whether the caller is to run the task now.
static bool admit(struct step *step, struct task *task, bool may_defer) {
  struct queue *queue = &openmp_self->member->queue;
  if (!may_defer) {
    step_finish(step, (int64_t)task->number);
    return true;
  }
  turnstile_enter(step, &queue->turnstile);
  bool is_full = queue->count >= QUEUE_LIMIT;
  if (!is_full)
    scheduler_push(queue, task);
  turnstile_leave(step, &queue->turnstile, is_full ? (int64_t)task->number : 0);
  return is_full;
}

static bool admit_dependent(struct step *step, struct task *task, bool may_defer,
                            struct dependence_clauses clauses) {
  struct turnstile *turnstile = &task->parent->turnstile;
  dependences_log(step, clauses);
  turnstile_enter(step, turnstile);
  dependences_add(task, clauses);
  bool is_ready = !task->blockers;
  turnstile_leave(step, turnstile, is_ready && !may_defer ? (int64_t)task->number : 0);
  if (is_ready && may_defer)
    queue_released(task);
  return is_ready && !may_defer;
}

static bool create(struct task *task, struct dependence_clauses clauses, bool may_defer) {
  task->site = __partrace_tls.call_site;
  if (task->flags & TASK_HAS_PRIORITY && body_of(task)->priority > 0)
    task->priority = min_int(body_of(task)->priority, openmp_self->settings->max_task_priority);
  may_defer = may_defer && !(task->parent->flags & TASK_IS_FINAL);
  RACES(create_task(&task->race, task->team, task->group, !may_defer));
  if (races_are_checked)
    dependences_tell_races(task->race, clauses);
  may_defer = may_defer && openmp_self->member->team_size > 1;
  struct step step;
  step_enter(&step, CALL_omp_task, NULL, 0);
  task->number = step_take_number(&step);
  count_as_open(task);
  return clauses.count ? admit_dependent(&step, task, may_defer, clauses) : admit(&step, task, may_defer);
}

void task_submit(struct task *task, struct dependence_clauses clauses, bool may_defer) {
  if (create(task, clauses, may_defer))
    task_run(task);
}

int openmp_task_with_deps(CONSTRUCT, struct task_body *body, int count,
                          const struct dependence_clause *clauses) {
  struct task *task = task_of(body);
  if (task == openmp_self->task)
    task->has_next_part = true;
  else
    task_submit(task, (struct dependence_clauses){clauses, count}, true);
  return 0;
}

int openmp_task(CONSTRUCT, struct task_body *body) {
  return openmp_task_with_deps(location, thread, body, 0, NULL);
}

// Between these two the compiler's code calls the routine.
void openmp_task_begin_if0(CONSTRUCT, struct task_body *body) {
  create(task_of(body), (struct dependence_clauses){0}, false);
  openmp_self->task = task_of(body);
  RACES(begin_task(task_of(body)->race, NULL));
}

void openmp_task_complete_if0(CONSTRUCT, struct task_body *body) {
  run_parts_and_end(task_of(body), task_of(body)->parent);
}

struct task *openmp_task_event(CONSTRUCT, struct task_body *body) {
  struct task *task = task_of(body);
  task->flags |= TASK_IS_DETACHABLE;
  task->missing_ends = 2;
  return task;
}

void openmp_fulfill_event(struct task *task) {
  RACES(fulfil_task(task->race));
  reach_end(CALL_omp_fulfill_event, task);
}
