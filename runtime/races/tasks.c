// Explicit tasks. A deferred one is a strand of its own, wherever and whenever it runs.
#include "runtime/races/checker.h"
#include "runtime/races/objects.h"
#include "runtime/races/openmp.h"
#include "runtime/races/shadow.h"
#include "runtime/races/store.h"
#include "runtime/races/witness.h"

// The children of one task. Each address that they depend on has a clock for each kind of dependence. Since
// they run in an order that respects those, a task finds there only the siblings that it follows.
struct family {
  _Atomic uint32_t users;
  struct lock lock;
  struct vector_clock finished;
  struct object_set dependences;
};

struct task_dependence {
  struct task_dependence *next;
  uintptr_t address;
  enum race_dependence kind;
};

struct race_task {
  struct vector_clock birth;
  struct family *siblings;
  struct task_dependence *dependences;
  const void *team;
  const void *group;
  struct scope scope;
  bool is_undeferred;
};

_Static_assert((int)RACE_DEPENDENCE_KINDS <= (int)OBJECT_CLOCKS, "a kind of dependence names a clock");

void tasks_drop_family(struct family *family) {
  if (--family->users)
    return;
  objects_drop_set(&family->dependences);
  vector_clock_free(&family->finished);
  store_free(family, sizeof *family);
}

void races_create_task(struct race_task **task, const void *team, const void *group, bool is_undeferred) {
  struct checker *self = checker_self;
  if (!self)
    return;
  struct scope *parent = self->scope;
  if (!parent->family) {
    parent->family = store_allocate(sizeof *parent->family);
    parent->family->users = 1;
    // Outside a region, nothing is certain to end it.
    if (!parent->outer)
      observe_add_reason(1);
  }
  parent->family->users++;
  *task = store_allocate(sizeof **task);
  **task = (struct race_task){.siblings = parent->family,
                              .team = team,
                              .group = group,
                              .scope = {.kind = RACE_IN_TASK,
                                        .site = __partrace_tls.call_site,
                                        .league_member = parent->league_member,
                                        .is_parallel = true},
                              .is_undeferred = is_undeferred};
  checker_note_stack(self);
  witness_stack(self);
  checker_release(self, &(*task)->birth);
}

static void follow_siblings(struct family *family, uintptr_t address, enum race_dependence kind,
                            struct vector_clock *clock) {
  struct object *object = objects_lock_if_known(&family->dependences, address);
  if (!object)
    return;
  for (enum race_dependence earlier = 0; earlier < RACE_DEPENDENCE_KINDS; earlier++)
    if (earlier != kind || kind == RACE_DEPENDS_OUT)
      vector_clock_join(clock, &object->clocks[earlier]);
  objects_unlock(object);
}

void races_add_dependence(struct race_task *task, uintptr_t address, enum race_dependence kind) {
  struct checker *self = checker_self;
  if (task) {
    struct task_dependence *dependence = store_allocate(sizeof *dependence);
    *dependence = (struct task_dependence){task->dependences, address, kind};
    task->dependences = dependence;
  } else if (self && self->scope->family) {
    follow_siblings(self->scope->family, address, kind, &self->strand->clock);
  }
}

// Tasks that do not follow each other use the same part of a thread's stack.
static void forget_stack_below(struct checker *self, uintptr_t frame) {
  enum { LARGEST_STACK = 1 << 30 };
  if (frame - self->lowest_stack < LARGEST_STACK)
    shadow_reset(self->lowest_stack, frame - self->lowest_stack, 0);
  self->lowest_stack = frame;
}

void races_begin_task(struct race_task *task, const void *frame) {
  struct checker *self = checker_self;
  if (!self || !task)
    return;
  for (const struct task_dependence *each = task->dependences; each; each = each->next)
    follow_siblings(task->siblings, each->address, each->kind, &task->birth);
  if (task->is_undeferred) {
    struct scope scope = *self->scope;
    scope.family = NULL;
    scope.kind = RACE_IN_TASK;
    scope.site = task->scope.site;
    checker_acquire(self, &task->birth);
    checker_push(self, scope, NULL);
    return;
  }
  task->scope.frame = (uintptr_t)frame;
  forget_stack_below(self, task->scope.frame);
  checker_push(self, task->scope, &task->birth);
}

static void publish_end(const struct checker *self, struct race_task *task) {
  lock_acquire(&task->siblings->lock);
  checker_publish(self, &task->siblings->finished);
  lock_release(&task->siblings->lock);
  for (const struct task_dependence *each = task->dependences; each; each = each->next)
    objects_publish(&task->siblings->dependences, each->address, (int)each->kind, self);
  if (task->group)
    objects_publish(NULL, (uintptr_t)task->group, RELEASED, self);
  objects_publish(NULL, (uintptr_t)task->team, GATHERED, self);
}

void races_end_task(struct race_task *task) {
  struct checker *self = checker_self;
  if (!self || !task)
    return;
  publish_end(self, task);
  if (!task->is_undeferred)
    forget_stack_below(self, task->scope.frame);
  checker_pop(self);
}

void races_fulfil_task(struct race_task *task) {
  if (!checker_self || !task)
    return;
  publish_end(checker_self, task);
  checker_advance(checker_self);
}

void races_free_task(struct race_task *task) {
  if (!task)
    return;
  for (struct task_dependence *each = task->dependences, *next = NULL; each; each = next) {
    next = each->next;
    store_free(each, sizeof *each);
  }
  tasks_drop_family(task->siblings);
  vector_clock_free(&task->birth);
  store_free(task, sizeof *task);
}

void races_after_taskwait(void) {
  struct family *family = checker_self ? checker_self->scope->family : NULL;
  if (!family)
    return;
  checker_acquire(checker_self, &family->finished);
  objects_drop_set(&family->dependences);
}

void races_after_taskgroup(const void *group) {
  if (!checker_self)
    return;
  objects_read(NULL, (uintptr_t)group, RELEASED, &checker_self->strand->clock);
  objects_drop_granule((uintptr_t)group);
}
