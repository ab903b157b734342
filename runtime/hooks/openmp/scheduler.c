// Which ready task a waiting thread runs. A recording takes from the thread's own queue first and then from
// the others; it logs the task's number, by which a replay finds it.
#include "runtime/hooks/openmp/task.h"

struct search {
  struct member *member;
  const struct task *ancestor; // null if any task will do
  bool (*is_done)(void *context);
  void *context;
  uint64_t wanted;           // replay: the task's number
  uint64_t fruitless_pushes; // how many tasks the team had queued when a search last found nothing
  struct queue *queue;       // locked, if a task is found
  struct task *task;
};

// Sorted by priority, so that the newest end is also the most urgent.
void scheduler_push(struct queue *queue, struct task *task) {
  task->older = queue->newest;
  task->newer = NULL;
  while (task->older && task->older->priority > task->priority) {
    task->newer = task->older;
    task->older = task->older->older;
  }
  *(task->older ? &task->older->newer : &queue->oldest) = task;
  *(task->newer ? &task->newer->older : &queue->newest) = task;
  count_add(&queue->count, 1);
  count_add(&queue->pushes, 1);
  if (!task->team->has_tasks)
    task->team->has_tasks = true;
  bell_ring(&task->team->bell);
}

static void take_out(struct queue *queue, const struct task *task) {
  *(task->older ? &task->older->newer : &queue->oldest) = task->newer;
  *(task->newer ? &task->newer->older : &queue->newest) = task->older;
  count_add(&queue->count, -1);
}

static bool will_do(const struct search *search, const struct task *task) {
  if (search->wanted)
    return task->number == search->wanted;
  while (search->ancestor && task->depth > search->ancestor->depth)
    task = task->parent;
  return !search->ancestor || task == search->ancestor;
}

static bool search_queue(struct search *search, struct queue *queue) {
  if (!queue->count)
    return false;
  lock_acquire(&queue->turnstile.lock);
  bool takes_newest = queue == &search->member->queue || (queue->newest && queue->newest->priority);
  struct task *task = takes_newest ? queue->newest : queue->oldest;
  while (task && !will_do(search, task))
    task = takes_newest ? task->older : task->newer;
  // A thread that is slow to leave a barrier must not run what others have created beyond it.
  if (!task || (!search->wanted && search->is_done(search->context))) {
    turnstile_unlock(&queue->turnstile);
    return false;
  }
  search->queue = queue;
  search->task = task;
  return true;
}

static struct member *next_in_team(const struct search *search, const struct member *member) {
  return member->number + 1 < search->member->team_size ? member->next : &member->team->leader;
}

static bool search_other_queues(struct search *search) {
  for (struct member *other = search->member; (other = next_in_team(search, other)) != search->member;)
    if (search_queue(search, &other->queue))
      return true;
  return false;
}

static uint64_t count_pushes(const struct search *search) {
  uint64_t pushes = 0;
  const struct member *member = search->member;
  do
    pushes += member->queue.pushes;
  while ((member = next_in_team(search, member)) != search->member);
  return pushes;
}

static bool is_done_or_has_task(void *context) {
  struct search *search = context;
  if (search->is_done(search->context) || search_queue(search, &search->member->queue))
    return true;
  if (!search->member->team->has_tasks)
    return false;
  uint64_t pushes = count_pushes(search);
  if (pushes == search->fruitless_pushes)
    return false;
  search->fruitless_pushes = pushes;
  return search_queue(search, &search->member->queue) || search_other_queues(search);
}

static void find_recorded_task(struct step *step, struct search *search) {
  search->wanted = (uint64_t)hook_await(&step->hook);
  if (search->wanted && !search_queue(search, &search->member->queue) && !search_other_queues(search))
    hook_diverge(&step->hook, "a task that is ready", "no such task", "the program took another path");
}

static void run_found_task(struct step *step, const struct search *search) {
  const struct partrace_site *site = __partrace_tls.call_site;
  turnstile_follow(step, &search->queue->turnstile);
  take_out(search->queue, search->task);
  turnstile_leave(step, &search->queue->turnstile, (int64_t)search->task->number);
  task_run(search->task);
  __partrace_tls.call_site = site;
}

void scheduler_wait(struct step *step, bool (*is_done)(void *), void *context, enum eligible_tasks eligible) {
  for (;;) {
    struct search search = {.member = openmp_self->member,
                            .ancestor = eligible == RUNS_ANY_TASK ? NULL : openmp_self->task,
                            .is_done = is_done,
                            .context = context};
    if (step_is_replayed(step))
      find_recorded_task(step, &search);
    else
      bell_await(step, &search.member->team->bell, is_done_or_has_task, &search);
    if (!search.task)
      return;
    run_found_task(step, &search);
    if (step->is_logged)
      step_enter(step, step->hook.call, step->hook.object, step->hook.argument);
  }
}

static bool is_never_done(UNUSED void *context) { return false; }

// Programs call this in a loop, so it is logged as a poll.
int openmp_taskyield(void) {
  struct search search = {
      .member = openmp_self->member, .ancestor = openmp_self->task, .is_done = is_never_done};
  struct step step;
  step_enter(&step, CALL_omp_taskyield, NULL, 0);
  if (!step_is_replayed(&step))
    is_done_or_has_task(&search);
  else if (!hook_poll_will_miss(&step.hook))
    find_recorded_task(&step, &search);
  if (search.task) {
    run_found_task(&step, &search);
    return 0;
  }
  if (step.is_logged)
    hook_poll_missed(&step.hook);
  step_leave(&step);
  return 0;
}
