// What wrapped calls order, by their roles. The turns that replay takes besides order nothing.
#include "runtime/hooks/hook.h"
#include "runtime/races/checker.h"
#include "runtime/races/objects.h"
#include "runtime/races/sections.h"

#include <errno.h>
#include <string.h>

enum { LEAGUE_SHIFT = 48 };

volatile uint32_t calls_output_epochs[MOST_SLOTS];

// Stand for all of MPI, and for all descriptors and signals.
static uint64_t messages;
static uint64_t outputs;

static bool is_mpi(enum call_id call) { return strncmp(call_descriptions[call].name, "MPI_", 4) == 0; }

static bool is_output(const struct hook *hook) {
  switch (hook->call) {
  case CALL_write:
  case CALL_send:
  case CALL_connect:
  case CALL_epoll_ctl:
  case CALL_kill:
  case CALL_tgkill:
  case CALL_sigqueue:
  case CALL_pthread_kill:
  case CALL_pthread_sigqueue:
  case CALL_timer_settime:
    return true;
  default:
    return false;
  }
}

static bool is_input(const struct hook *hook) {
  switch (hook->call) {
  case CALL_read:
  case CALL_recv:
  case CALL_accept:
  case CALL_poll:
  case CALL_select:
  case CALL_epoll_wait:
  case CALL_pause:
  case CALL_sigsuspend:
  case CALL_sigwait:
  case CALL_sigwaitinfo:
  case CALL_sigtimedwait:
  case CALL_timer_notify:
    return true;
  default:
    return false;
  }
}

static void release(struct checker *self, uintptr_t address, int which) {
  objects_publish(NULL, address, which, self);
  checker_advance(self);
}

static void acquire(struct checker *self, uintptr_t address, int which) {
  objects_read(NULL, address, which, &self->strand->clock);
}

static void send_output(struct checker *self) {
  struct object *object = objects_lock(NULL, (uintptr_t)&outputs);
  struct vector_clock *clock = &object->clocks[RELEASED];
  checker_release(self, clock);
  for (uint32_t slot = 0; slot < clock->count; slot++)
    calls_output_epochs[slot] = clock->epochs[slot];
  objects_unlock(object);
}

static bool is_openmp(enum call_id call) { return strncmp(call_descriptions[call].name, "omp_", 4) == 0; }

// OpenMP's locks exclude only the threads of one team of a league.
static uintptr_t name_of_openmp_lock(const struct checker *self, const struct hook *hook) {
  return (uintptr_t)hook->object + ((uintptr_t)self->scope->league_member << LEAGUE_SHIFT);
}

// Returns the call that took it.
static enum call_id let_go(struct checker *self, const void *address) {
  for (uint32_t index = self->held_count; index-- > 0;) {
    struct held_lock held = self->held[index];
    if (held.address != address)
      continue;
    memmove(&self->held[index], &self->held[index + 1], (--self->held_count - index) * sizeof held);
    return held.call;
  }
  return CALL_pthread_mutex_lock;
}

static void lock(struct checker *self, const struct hook *hook, enum call_role role) {
  if (is_openmp(hook->call))
    sections_enter(self, name_of_openmp_lock(self, hook), hook->site);
  else
    acquire(self, (uintptr_t)hook->object, RELEASED);
  if (role == ROLE_write_lock)
    acquire(self, (uintptr_t)hook->object, GATHERED);
  if (self->held_count < HELD_LOCKS)
    self->held[self->held_count++] = (struct held_lock){hook->object, hook->site, hook->call};
  self->scope->has_claimed |= hook->call != CALL_omp_ordered;
}

static void unlock(struct checker *self, const struct hook *hook) {
  bool was_reading = call_descriptions[let_go(self, hook->object)].role == ROLE_read_lock;
  if (is_openmp(hook->call))
    sections_leave(self, name_of_openmp_lock(self, hook));
  else
    release(self, (uintptr_t)hook->object, was_reading ? GATHERED : RELEASED);
}

static void pass_reduction_lock(struct checker *self, const struct hook *hook) {
  self->is_combining = hook->call == CALL_omp_reduction;
  if (self->is_combining)
    objects_read(NULL, (uintptr_t)hook->object, REDUCED, &self->strand->reduced);
  else
    objects_publish(NULL, (uintptr_t)hook->object, REDUCED, self);
  checker_advance(self);
}

static void arrive(struct checker *self, const struct hook *hook) {
  struct object *object = objects_lock(NULL, (uintptr_t)hook->object);
  checker_release(self, &object->clocks[GATHERED]);
  self->barrier_generation = object->detail;
  objects_unlock(object);
}

// The first to leave keeps the generation apart from those who arrive at the next.
static void pass_barrier(struct checker *self, const struct hook *hook) {
  struct object *object = objects_lock(NULL, (uintptr_t)hook->object);
  if (object->detail == self->barrier_generation) {
    object->detail++;
    vector_clock_join(&object->clocks[RELEASED], &object->clocks[GATHERED]);
  }
  checker_acquire(self, &object->clocks[RELEASED]);
  objects_unlock(object);
}

// The thread that runs the initialiser comes here before and after it.
static void pass_once(struct checker *self, const struct hook *hook, bool runs_here) {
  struct object *object = objects_lock(NULL, (uintptr_t)hook->object);
  checker_acquire(self, &object->clocks[RELEASED]);
  bool has_run_here = !runs_here && object->detail == self->lane + 1;
  if (has_run_here)
    checker_publish(self, &object->clocks[RELEASED]);
  if (runs_here || has_run_here)
    object->detail = runs_here ? self->lane + 1 : 0;
  objects_unlock(object);
  checker_advance(self);
}

static void join(struct checker *self, uint64_t thread) {
  for (uint32_t lane = 0; lane < LOG_MAX_LANES; lane++)
    if (checkers[lane] && checkers[lane]->thread == thread) {
      checker_acquire(self, &checkers[lane]->death);
      return;
    }
}

void races_on_begin(const struct hook *hook) {
  struct checker *self = checker_self;
  enum call_role role = call_descriptions[hook->call].role;
  if (!self)
    return;
  if (role == ROLE_condition_wait)
    release(self, (uintptr_t)hook->object, RELEASED);
  else if (role == ROLE_barrier)
    arrive(self, hook);
  else if (is_output(hook))
    send_output(self);
  else if (is_mpi(hook->call))
    release(self, (uintptr_t)&messages, RELEASED);
}

static void end_other_call(struct checker *self, const struct hook *hook) {
  if (is_output(hook) && !hook->begun) {
    send_output(self);
  } else if (is_input(hook)) {
    acquire(self, (uintptr_t)&outputs, RELEASED);
    self->strand->has_had_input = true;
  } else if (is_mpi(hook->call)) {
    acquire(self, (uintptr_t)&messages, RELEASED);
  }
}

void races_on_end(const struct hook *hook, int64_t result) {
  struct checker *self = checker_self;
  if (!self || self->is_muted)
    return;
  enum call_role role = call_descriptions[hook->call].role;
  if (hook->call == CALL_omp_reduction || hook->call == CALL_omp_end_reduction) {
    pass_reduction_lock(self, hook);
  } else if (role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock) {
    if (result == 0 || result == EOWNERDEAD)
      lock(self, hook, role);
  } else if (role == ROLE_unlock || role == ROLE_read_write_unlock) {
    unlock(self, hook);
  } else if (role == ROLE_semaphore_post) {
    release(self, (uintptr_t)hook->object, RELEASED);
  } else if (role == ROLE_condition_wait || (role == ROLE_semaphore_wait && result == 0)) {
    acquire(self, (uintptr_t)hook->object, RELEASED);
  } else if (role == ROLE_barrier) {
    pass_barrier(self, hook);
  } else if (hook->call == CALL_pthread_once) {
    pass_once(self, hook, result != 0);
  } else if (role == ROLE_thread_join && result == 0) {
    join(self, hook->argument);
  } else {
    end_other_call(self, hook);
  }
}
