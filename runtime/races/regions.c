// Parallel regions, their barriers, and the work that a team shares out.
#include "runtime/races/iterations.h"
#include "runtime/races/objects.h"
#include "runtime/races/openmp.h"
#include "runtime/races/store.h"
#include "runtime/races/witness.h"

// A team is used again, maybe by a task that does not follow its last region.
void races_fork(const void *team) {
  struct checker *self = checker_self;
  if (!self)
    return;
  if (!self->scope->outer && !self->is_worker)
    observe_add_reason(1);
  witness_stack(self);
  struct object *object = objects_lock(NULL, (uintptr_t)team);
  for (int which = 0; which < OBJECT_CLOCKS; which++)
    vector_clock_clear(&object->clocks[which]);
  checker_release(self, &object->clocks[FORKED]);
  objects_unlock(object);
}

void races_enter_region(struct race_region region, const void *frame) {
  struct checker *self = checker_self;
  if (!self)
    return;
  objects_read(NULL, (uintptr_t)region.team, FORKED, &self->strand->clock);
  checker_push(
      self,
      (struct scope){.kind = RACE_IN_REGION,
                     .site = __partrace_tls.call_site,
                     .frame = (uintptr_t)frame,
                     .league_member = region.league_member,
                     .has_team = region.size > 1,
                     .may_have_rivals = region.may_have_rivals,
                     .is_parallel = region.size > 1 || region.may_have_rivals || self->scope->is_parallel},
      NULL);
}

void races_leave_region(void) {
  struct checker *self = checker_self;
  if (!self)
    return;
  checker_pop(self);
  if (!self->scope->outer && !self->is_worker)
    observe_add_reason(-1);
}

void races_arrive(const void *team, bool serves_reduction) {
  struct checker *self = checker_self;
  if (!self)
    return;
  objects_publish(NULL, (uintptr_t)team, serves_reduction ? REDUCED : GATHERED, self);
  // Cancellation leaves a construct without ending it.
  races_end_work();
}

void races_open_barrier(const void *team) {
  struct object *object = objects_lock(NULL, (uintptr_t)team);
  vector_clock_join(&object->clocks[RELEASED], &object->clocks[GATHERED]);
  objects_unlock(object);
}

void races_pass_barrier(const void *team, bool serves_reduction) {
  struct checker *self = checker_self;
  if (!self)
    return;
  if (serves_reduction) {
    objects_read(NULL, (uintptr_t)team, REDUCED, &self->strand->reduced);
    return;
  }
  objects_read(NULL, (uintptr_t)team, RELEASED, &self->strand->clock);
  races_after_taskwait();
}

static void change_work(struct checker *self, struct work work) {
  iterations_stop(self);
  work.first_epoch = work.loop_epoch = self->epoch + 1;
  self->scope->work = work;
  if (work.kind == RACE_IN_ITERATION || work.kind == RACE_IN_SECTION)
    iterations_follow(self);
  checker_advance(self);
}

// A static schedule gives a thread the same iterations in each loop, which `nowait` may rely on.
void races_begin_work(enum race_work work, bool is_distributed) {
  struct checker *self = checker_self;
  if (self && (is_distributed ? self->scope->may_have_rivals : self->scope->has_team))
    change_work(self, (struct work){.kind = work,
                                    .site = __partrace_tls.call_site,
                                    .flags = work == RACE_IN_ITERATION ? 0 : RACE_FLOATS});
}

void races_end_work(void) {
  if (checker_self)
    change_work(checker_self, (struct work){0});
}

void races_reveal_thread(void) {
  struct checker *self = checker_self;
  if (!self || !self->scope->outer || self->scope->knows_thread)
    return;
  self->scope->knows_thread = self->has_known_thread = true;
  self->flags |= RACE_KNOWS_THREAD;
}

void races_begin_doacross(struct object_set **loop) {
  if (!*loop)
    *loop = store_allocate(sizeof **loop);
}

void races_post_iteration(struct object_set *loop, uint64_t number) {
  if (!checker_self)
    return;
  objects_publish(loop, number * sizeof number, RELEASED, checker_self);
  checker_advance(checker_self);
}

void races_await_iteration(struct object_set *loop, uint64_t number) {
  if (checker_self)
    objects_read(loop, number * sizeof number, RELEASED, &checker_self->strand->clock);
}

void races_end_doacross(struct object_set *loop) {
  objects_drop_set(loop);
  store_free(loop, sizeof *loop);
}
