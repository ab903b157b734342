// Critical sections, locks and reductions. As with mutexes, all steps on one lock replay in their recorded
// order, and replay takes the real lock too.
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/team.h"
#include "runtime/hooks/threads/lock_births.h"

#include <linux/futex.h>
#include <stdlib.h>

// omp_nest_lock_t points to one. The other locks are the first word of the program's own object.
struct nest_lock {
  struct word_lock lock;
  int depth;
  const void *_Atomic holder;
};

enum { FREE, HELD, CONTENDED };
enum { SPINS = 200 };

static bool try_now(struct word_lock *lock) {
  uint32_t expected = FREE;
  return lock->state == FREE && atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

static void wait_and_take(struct step *step, struct word_lock *lock) {
  for (int spin = 0; spin < SPINS; spin++, __builtin_ia32_pause())
    if (try_now(lock))
      return;
  while (atomic_exchange(&lock->state, CONTENDED) != FREE)
    step_sleep(step, &lock->state, CONTENDED);
}

static void finish_holding(struct step *step, struct word_lock *lock) {
  if (step->is_logged)
    hook_end(&step->hook, lock, 0);
  step_leave(step);
}

static void acquire(enum call_id call, struct word_lock *lock) {
  struct step step;
  step_enter(&step, call, lock, 0);
  if (step_is_replayed(&step)) {
    hook_await(&step.hook);
    wait_and_take(&step, lock);
  } else if (!try_now(lock)) {
    step_begin(&step);
    wait_and_take(&step, lock);
  }
  finish_holding(&step, lock);
}

static bool try_to_acquire(enum call_id call, struct word_lock *lock) {
  struct step step;
  step_enter(&step, call, lock, 0);
  if (step_is_replayed(&step) ? hook_poll_will_miss(&step.hook) : !try_now(lock)) {
    if (step.is_logged)
      hook_poll_missed(&step.hook);
    step_leave(&step);
    return false;
  }
  if (step_is_replayed(&step)) {
    hook_await(&step.hook);
    wait_and_take(&step, lock);
  }
  finish_holding(&step, lock);
  return true;
}

// Logged first, so that the next holder's step comes after this one.
static void release(enum call_id call, struct word_lock *lock) {
  struct step step;
  step_enter(&step, call, lock, 0);
  if (step.is_logged)
    hook_end(&step.hook, lock, 0);
  if (atomic_exchange(&lock->state, FREE) == CONTENDED)
    OS_CALL(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
  step_leave(&step);
}

void openmp_critical(CONSTRUCT, struct word_lock *name) { acquire(CALL_omp_critical, name); }
void openmp_end_critical(CONSTRUCT, struct word_lock *name) { release(CALL_omp_end_critical, name); }

void openmp_init_lock(struct word_lock *lock) {
  *lock = (struct word_lock){0};
  lock_births_note(lock);
}

void openmp_set_lock(struct word_lock *lock) { acquire(CALL_omp_set_lock, lock); }
int openmp_test_lock(struct word_lock *lock) { return try_to_acquire(CALL_omp_test_lock, lock); }
void openmp_unset_lock(struct word_lock *lock) { release(CALL_omp_unset_lock, lock); }

void openmp_init_nest_lock(struct nest_lock **handle) {
  *handle = visible_allocate(sizeof **handle);
  **handle = (struct nest_lock){0};
  lock_births_note(&(*handle)->lock);
}

void openmp_destroy_nest_lock(struct nest_lock **handle) {
  free(*handle);
  *handle = NULL;
}

// As in libomp, a thread holds the lock, and not a task.
static const void *this_thread(void) { return (const void *)&openmp_self; }

static int deepen(struct nest_lock *nest) {
  atomic_store_explicit(&nest->holder, this_thread(), memory_order_relaxed);
  return ++nest->depth;
}

void openmp_set_nest_lock(struct nest_lock **handle) {
  struct nest_lock *nest = *handle;
  if (nest->holder != this_thread())
    acquire(CALL_omp_set_nest_lock, &nest->lock);
  deepen(nest);
}

int openmp_test_nest_lock(struct nest_lock **handle) {
  struct nest_lock *nest = *handle;
  return nest->holder == this_thread() || try_to_acquire(CALL_omp_test_nest_lock, &nest->lock) ? deepen(nest)
                                                                                               : 0;
}

void openmp_unset_nest_lock(struct nest_lock **handle) {
  struct nest_lock *nest = *handle;
  if (--nest->depth)
    return;
  atomic_store_explicit(&nest->holder, NULL, memory_order_relaxed);
  release(CALL_omp_unset_nest_lock, &nest->lock);
}

typedef void combiner(void *into, void *part);

// Gathers into the leader's part, in the order of libomp's binary tree.
static void combine_parts(void *combine) {
  struct member *self = openmp_self->member;
  void *parts[self->team_size];
  const struct member *member = &self->team->leader;
  for (int number = 0; number < self->team_size; number++, member = member->next)
    parts[number] = member->reduction_part;
  self->is_combining = true;
  for (int distance = 1; distance < self->team_size; distance *= 2)
    for (int number = 0; number + distance < self->team_size; number += 2 * distance)
      ((combiner *)combine)(parts[number], parts[number + distance]);
  self->is_combining = false;
}

// Returns 1 if the caller is to add its part to the variable. As in libomp, the threads of a small team all
// do, in order of arrival. Clang follows this with a barrier where one is due.
int openmp_reduce(CONSTRUCT, UNUSED int count, UNUSED size_t size, void *part, combiner *combine) {
  enum { LARGEST_TEAM_WITHOUT_TREE = 4 };
  struct member *member = openmp_self->member;
  // The threads that leave a cancelled region never come to the barrier.
  if (member->team_size > LARGEST_TEAM_WITHOUT_TREE && combine && !openmp_self->settings->may_cancel) {
    member->reduction_part = part;
    barrier_wait_with_work(CALL_omp_reduction_barrier, combine_parts, (void *)combine);
    if (member->number)
      return false;
    RACES(begin_work(RACE_IN_REDUCTION, false));
  }
  acquire(CALL_omp_reduction, member->team->reduction_lock);
  member->is_combining = true;
  return true;
}

void openmp_end_reduce(void) {
  openmp_self->member->is_combining = false;
  release(CALL_omp_end_reduction, openmp_self->member->team->reduction_lock);
  RACES(end_work());
}
