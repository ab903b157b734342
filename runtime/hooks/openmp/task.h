// Explicit tasks: their life (task.c), where they wait and run (scheduler.c), and their dependences.
#ifndef PARTRACE_HOOKS_OPENMP_TASK_H
#define PARTRACE_HOOKS_OPENMP_TASK_H

#include "runtime/hooks/openmp/team.h"

// libomp's `kmp_task_t`, which the compiler fills in and follows with the task's private variables.
struct task_body {
  void *shared;
  int (*routine)(int thread, struct task_body *body);
  int part;
  int (*destructors)(int thread, struct task_body *body);
  int priority;
};

// The compiler's flags.
enum { TASK_IS_FINAL = 2, TASK_HAS_DESTRUCTORS = 8, TASK_HAS_PRIORITY = 32, TASK_IS_DETACHABLE = 64 };

// libomp's `kmp_depend_info_t`.
struct dependence_clause {
  uintptr_t address;
  size_t size;
  uint8_t kind;
};

struct dependence_clauses {
  const struct dependence_clause *items;
  int count;
};

struct group {
  struct group *outer;
  struct task *owner;
  _Atomic size_t open_children; // the owner's, behind its turnstile
  _Atomic bool is_cancelled;
  struct reduction *reductions;
  int reduction_count;
};

// For counts that change only under a lock, and that waiting threads read without it.
static inline void count_add(_Atomic size_t *count, int change) {
  atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + (size_t)change,
                        memory_order_release);
}

struct task *task_of(struct task_body *body);
// A copy of a task that has not been started.
struct task_body *task_clone(struct task_body *pattern);
// Queues the task, or runs it.
void task_submit(struct task *task, struct dependence_clauses clauses, bool may_defer);
// Runs a task whose start is logged, and finishes it.
void task_run(struct task *task);
// Frees a task that was never submitted.
void task_discard(struct task *task);
// taskwait.c. Waits for all that descends from the calling thread's implicit task.
void task_await_descendants(void);

int openmp_cancellation_point(CONSTRUCT, enum cancellation kind);
void openmp_taskgroup(void);
void openmp_end_taskgroup(void);

// A suspended task may hold locks, so a thread that waits anywhere but in a barrier runs only its
// descendants.
enum eligible_tasks { RUNS_ANY_TASK, RUNS_DESCENDANTS };

// Runs tasks until `is_done`, which must then stay true. Each ends the step and enters it again. Returns with
// the step open; in replay its edges have been awaited.
void scheduler_wait(struct step *step, bool (*is_done)(void *context), void *context,
                    enum eligible_tasks eligible);
// Behind the queue's turnstile.
void scheduler_push(struct queue *queue, struct task *task);

// Logs the clauses as details of the step.
void dependences_log(struct step *step, struct dependence_clauses clauses);
// `task` is null after a wait for them.
void dependences_tell_races(struct race_task *task, struct dependence_clauses clauses);
// The rest is done behind the parent's turnstile. Sets the task's `blockers`.
void dependences_add(struct task *task, struct dependence_clauses clauses);
// Returns the tasks that are now ready, in order, linked by `newer`.
struct task *dependences_remove(struct task *task);

#endif
