// taskloop, cut into the tasks that libomp would make.
#include "runtime/hooks/openmp/task.h"

enum { SPLIT_BY_DEFAULT, SPLIT_BY_GRAIN_SIZE, SPLIT_BY_TASK_COUNT };
enum { DEFAULT_TASKS_PER_THREAD = 10 };

static uint64_t count_tasks(uint64_t iterations, int split, uint64_t amount) {
  if (split == SPLIT_BY_DEFAULT || !amount)
    amount = (uint64_t)openmp_self->member->team_size * DEFAULT_TASKS_PER_THREAD;
  else if (split == SPLIT_BY_GRAIN_SIZE)
    amount = amount > iterations ? 1 : iterations / amount;
  return amount < iterations ? amount : iterations;
}

static uint64_t *same_field(struct task_body *copy, const struct task_body *pattern, const uint64_t *field) {
  return (uint64_t *)((char *)copy + ((const char *)field - (const char *)pattern));
}

// The bounds lie inside `pattern`. `complete_copy` constructs the private variables.
void openmp_taskloop(CONSTRUCT, struct task_body *pattern, int may_defer, const uint64_t *lower,
                     const uint64_t *upper, int64_t stride, int has_no_group, int split, uint64_t amount,
                     void (*complete_copy)(struct task_body *copy, struct task_body *pattern, int is_last)) {
  const struct partrace_site *site = __partrace_tls.call_site;
  if (!has_no_group)
    openmp_taskgroup();
  int64_t last = (int64_t)(*upper - *lower) / stride;
  uint64_t iterations = last < 0 ? 0 : (uint64_t)last + 1;
  uint64_t tasks = count_tasks(iterations, split, amount);
  uint64_t next = *lower;
  for (uint64_t index = 0; index < tasks; index++) {
    struct task_body *body = task_clone(pattern);
    *same_field(body, pattern, lower) = next;
    next += (iterations / tasks + (index < iterations % tasks)) * (uint64_t)stride;
    *same_field(body, pattern, upper) = next - (uint64_t)stride;
    if (complete_copy)
      complete_copy(body, pattern, index + 1 == tasks);
    __partrace_tls.call_site = site;
    task_submit(task_of(body), (struct dependence_clauses){0}, may_defer);
  }
  task_discard(task_of(pattern));
  __partrace_tls.call_site = site;
  if (!has_no_group)
    openmp_end_taskgroup();
}
