#include "viewer-export/analysis/performance/thread_waits.h"

#include "viewer-export/analysis/performance/contention.h"

// Nothing says that a condition is gone. A waiter wakes so soon that forgetting all of them costs few waits.
enum { MAX_WAKERS = 1 << 16 };

// One passage of a barrier.
struct meeting {
  struct tally_key key; // a barrier and 0, or a region and its barrier's number from 1
  GArray *stays;
  uint64_t departures;
};

// What a thread knows about its open region or task at some depth.
struct open_construct {
  uint64_t region;
  uint64_t barriers; // that it has passed in that region
  uint32_t creator;  // of the task, plus 1
};

static guint hash_meeting(const void *key) { return tally_hash(*(const struct tally_key *)key); }

static gboolean is_same_meeting(const void *first, const void *second) {
  return memcmp(first, second, sizeof(struct tally_key)) == 0;
}

static void free_meeting(void *data) {
  struct meeting *meeting = data;
  g_array_unref(meeting->stays);
  g_free(meeting);
}

static struct meeting *obtain_meeting(struct process_survey *process, struct tally_key key) {
  if (!process->meetings)
    process->meetings = g_hash_table_new_full(hash_meeting, is_same_meeting, free_meeting, NULL);
  struct meeting *meeting = g_hash_table_lookup(process->meetings, &key);
  if (!meeting) {
    meeting = g_new(struct meeting, 1);
    *meeting = (struct meeting){key, g_array_new(false, false, sizeof(struct stay)), 0};
    g_hash_table_add(process->meetings, meeting);
  }
  return meeting;
}

static int compare_arrivals(const void *first, const void *second) {
  const struct stay *a = first;
  const struct stay *b = second;
  return tally_descending(a->begin, b->begin) ?: tally_ascending(a->thread, b->thread);
}

// Each stay waited for the last arrival before its end.
static void settle_meeting(struct survey *survey, struct meeting *meeting) {
  g_array_sort(meeting->stays, compare_arrivals);
  const struct stay *stays = (void *)meeting->stays->data;
  for (guint i = 1; i < meeting->stays->len; i++)
    for (guint later = 0; later < i; later++)
      if (survey_blame(survey, stays[i], deed_of_arrival(stays[later]), CAUSE_barrier))
        break;
  g_array_set_size(meeting->stays, 0);
}

// A barrier's count is not logged. Whoever arrives after the first has left belongs to the next passage.
static void pass_barrier(struct survey *survey, struct process_survey *process,
                         const struct model_state *call) {
  struct meeting *meeting = obtain_meeting(process, (struct tally_key){call->call.object, 0});
  struct stay stay = stay_of_call(call);
  if (meeting->stays->len && stay.begin > g_array_index(meeting->stays, struct stay, 0).end)
    settle_meeting(survey, meeting);
  g_array_append_val(meeting->stays, stay);
}

static struct open_construct *construct_at(struct thread_survey *thread, uint32_t depth) {
  if (!thread->constructs)
    thread->constructs = g_array_new(false, true, sizeof(struct open_construct));
  if (depth >= thread->constructs->len)
    g_array_set_size(thread->constructs, depth + 1);
  return &g_array_index(thread->constructs, struct open_construct, depth);
}

// A thread that ran tasks arrives again after the last of them, so the barrier waits for those too.
static void pass_team_barrier(struct survey *survey, struct thread_survey *thread,
                              const struct model_state *call) {
  const struct model_state *region = call->parent;
  while (region && (region->kind != MODEL_CONSTRUCT || region->construct.kind != MODEL_REGION))
    region = region->parent;
  if (!region || region->construct.size < 2)
    return;
  struct open_construct *open = construct_at(thread, region->depth);
  if (open->region != region->construct.number)
    *open = (struct open_construct){.region = region->construct.number};
  struct meeting *meeting =
      obtain_meeting(thread->process, (struct tally_key){open->region, open->barriers + 1});
  g_array_append_val(meeting->stays, thread->last_stay);
  if (call->call.result)
    return;
  open->barriers++;
  if (++meeting->departures < region->construct.size)
    return;
  settle_meeting(survey, meeting);
  g_hash_table_remove(thread->process->meetings, meeting);
}

static struct waker *obtain_waker(struct process_survey *process, struct tally_key key) {
  if (process->wakers.count == MAX_WAKERS)
    tally_clear(&process->wakers);
  return tally_obtain(&process->wakers, key.first, key.second);
}

static void signal_waiters(struct survey *survey, struct tally_key key, const struct model_state *call) {
  struct waker *waker = obtain_waker(survey->threads[call->thread->index].process, key);
  waker->signal = deed_of_arrival(stay_of_call(call));
  struct deed earlier = {waker->unexplained.end, waker->signal.thread, waker->signal.site};
  if (call->call.result > 0)
    survey_blame(survey, waker->unexplained, earlier, CAUSE_condition);
  waker->unexplained = (struct stay){0};
}

static void wake(struct survey *survey, struct thread_survey *thread, struct tally_key key,
                 const struct model_state *call) {
  const struct waker *waker = tally_find(&thread->process->wakers, key.first, key.second);
  bool was_woken =
      waker && !call->call.result && survey_blame(survey, stay_of_call(call), waker->signal, CAUSE_condition);
  thread->woken = was_woken ? waker->signal.time : 0;
  if (!was_woken && !call->call.result && call->call.function->id == CALL_futex_wait)
    obtain_waker(thread->process, key)->unexplained = stay_of_call(call);
}

static void wait_for_tasks(struct survey *survey, const struct thread_survey *thread) {
  if (!survey_blame(survey, thread->last_stay, thread->child_end, CAUSE_task))
    survey_blame(survey, thread->last_stay, thread->process->task_end, CAUSE_task);
}

void thread_waits_take_call(struct survey *survey, const struct model_state *call) {
  struct thread_survey *thread = &survey->threads[call->thread->index];
  const struct model_call *details = &call->call;
  thread->last_stay = stay_of_call(call);
  if (details->function->id == CALL_futex_wait)
    wake(survey, thread, (struct tally_key){details->object, 0}, call);
  else if (details->function->id == CALL_futex_wake)
    signal_waiters(survey, (struct tally_key){details->object, 0}, call);
  switch (details->function->role) {
  case ROLE_condition_signal:
  case ROLE_condition_broadcast:
    signal_waiters(survey, (struct tally_key){details->object, 0}, call);
    break;
  case ROLE_condition_wait:
    wake(survey, thread, (struct tally_key){details->condition, 0}, call);
    break;
  case ROLE_omp_iteration_post:
    signal_waiters(survey, (struct tally_key){0, details->argument}, call);
    break;
  case ROLE_omp_iteration_wait:
    wake(survey, thread, (struct tally_key){0, details->argument}, call);
    break;
  case ROLE_barrier:
    pass_barrier(survey, thread->process, call);
    break;
  case ROLE_omp_barrier:
  case ROLE_omp_join:
    if (details->result <= 0)
      pass_team_barrier(survey, thread, call);
    break;
  case ROLE_omp_barrier_tasks:
  case ROLE_omp_task_wait:
  case ROLE_omp_group_end:
    if (!details->result)
      wait_for_tasks(survey, thread);
    break;
  default:
    break;
  }
  thread->last_depth = call->depth;
}

// The worker waited for the serial code after the last region, so joining it must not take the path off that.
void thread_waits_take_dismissal(struct survey *survey, const struct model_state *call) {
  const struct model_thread *leader =
      model_find_thread(survey->model, call->thread->rank, (uint64_t)call->thread->recorded->creator);
  struct stay stay = stay_of_call(call);
  stay.site = 0;
  if (leader)
    survey_blame(survey, stay, (struct deed){MIN(stay.end, leader->recorded->last_time), leader->index, 0},
                 CAUSE_idle);
}

void thread_waits_take_construct(struct survey *survey, const struct model_state *construct) {
  if (construct->construct.kind != MODEL_TASK)
    return;
  struct thread_survey *thread = &survey->threads[construct->thread->index];
  struct deed end = {construct->end, construct->thread->index, construct->site->id};
  struct open_construct *open = construct_at(thread, construct->depth);
  thread->process->task_end = end;
  if (open->creator && open->creator - 1 != end.thread)
    survey->threads[open->creator - 1].child_end = end;
  open->creator = 0;
}

// A task that was created before the thread began to wait was held back by the end of another.
static void start_task(struct survey *survey, struct thread_survey *thread, const struct model_link *link) {
  construct_at(thread, thread->last_depth)->creator = link->from.thread->index + 1;
  if (!survey_blame(survey, thread->last_stay, deed_at(&link->from), CAUSE_task))
    survey_blame(survey, thread->last_stay, thread->process->task_end, CAUSE_task);
}

static void take_over(struct survey *survey, const struct thread_survey *thread,
                      const struct model_link *link) {
  struct stay stay = stay_until(&link->to, &survey->model->filter);
  enum call_role role = link->to.call ? link->to.call->role : ROLE_lock;
  if (role == ROLE_semaphore_wait) {
    survey_blame(survey, stay, deed_at(&link->from), CAUSE_semaphore);
    return;
  }
  if (role == ROLE_condition_wait)
    stay.begin = thread->woken ?: stay.end;
  contention_take_hand_over(survey, stay, link);
}

// The line that made a thread stands for its function, if that is the C++ library's.
static void join(struct survey *survey, struct stay stay, struct deed end) {
  struct thread_survey *joiner = &survey->threads[stay.thread];
  const struct thread_survey *joined = &survey->threads[end.thread];
  for (size_t i = 0; joiner->last_function && i < OUTER_DEPTHS; i++)
    joiner->times.shares_work |= joined->outer_sites[i] == joiner->last_function;
  end.site = joined->outer_sites[0];
  if (system_header_name(place_of_id(survey->model->trace, end.site)->file))
    end.site = joined->creation_site;
  survey_blame(survey, stay, end, CAUSE_join);
}

void thread_waits_take_link(struct survey *survey, const struct model_link *link) {
  struct thread_survey *thread = &survey->threads[link->to.thread->index];
  struct stay stay = stay_until(&link->to, &survey->model->filter);
  struct deed deed = deed_at(&link->from);
  switch (link->kind) {
  case MODEL_HAND_OVER:
    take_over(survey, thread, link);
    break;
  case MODEL_CREATION:
    thread->creation_site = deed.site;
    survey_add_delay(
        survey, stay.thread,
        (struct delay){deed.time, deed.time, deed.site, deed.site, deed.thread, DELAY_BIRTH, CALL_COUNT});
    break;
  case MODEL_JOIN:
    join(survey, stay, deed);
    break;
  case MODEL_FORK:
    // An idle worker is at no line of the program.
    thread->last_stay.site = 0;
    survey_blame(survey, thread->last_stay, deed, CAUSE_idle);
    break;
  case MODEL_TASK_START:
    start_task(survey, thread, link);
    break;
  default:
    break;
  }
}

void thread_waits_finish(struct survey *survey, struct process_survey *process) {
  tally_clear(&process->wakers);
  if (!process->meetings)
    return;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, process->meetings);
  for (struct meeting *meeting; g_hash_table_iter_next(&iterator, (void **)&meeting, NULL);)
    settle_meeting(survey, meeting);
  g_clear_pointer(&process->meetings, g_hash_table_unref);
}
