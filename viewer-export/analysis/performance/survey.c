// Sorts the model's items out to the analyses, and divides each thread's time among the activities.
#include "viewer-export/analysis/performance/survey.h"

#include "viewer-export/analysis/performance/contention.h"
#include "viewer-export/analysis/performance/rank_waits.h"
#include "viewer-export/analysis/performance/sharing.h"
#include "viewer-export/analysis/performance/thread_waits.h"
#include "viewer-export/model/roles.h"

enum { DELAYS_AT_ONCE = 128 };

static void send_delays(struct survey *survey, uint32_t index) {
  struct thread_survey *thread = &survey->threads[index];
  if (thread->delay_count)
    courier_send(&survey->courier, (struct parcel){PARCEL_DELAYS, index, thread->delays,
                                                   thread->delay_count * sizeof(struct delay)});
  thread->delay_count = 0;
}

static void finish_delays(struct survey *survey, uint32_t index) {
  send_delays(survey, index);
  g_clear_pointer(&survey->threads[index].delays, g_free);
  survey->threads[index].delay_room = 0;
}

void survey_add_delay(struct survey *survey, uint32_t thread, struct delay delay) {
  struct thread_survey *own = &survey->threads[thread];
  if (own->delay_count == own->delay_room) {
    own->delay_room = MAX(2 * own->delay_room, 1);
    own->delays = g_renew(struct delay, own->delays, own->delay_room);
  }
  own->delays[own->delay_count++] = delay;
  if (own->delay_count == DELAYS_AT_ONCE)
    send_delays(survey, thread);
}

bool survey_blame(struct survey *survey, struct stay stay, struct deed deed, enum wait_cause cause) {
  if (deed.time <= stay.begin || deed.time > stay.end || deed.thread == stay.thread)
    return false;
  survey_add_delay(
      survey, stay.thread,
      (struct delay){stay.begin, deed.time, stay.site, deed.site, deed.thread, cause, stay.call});
  return true;
}

static enum activity activity_of(const struct trace_call *call) {
  switch (call->role) {
  case ROLE_internal:
    return ACTIVITY_RECORDER;
  case ROLE_other:
  case ROLE_input:
  case ROLE_output:
  case ROLE_sleep:
    return thread_waits_is_futex(call) ? ACTIVITY_SYNC : ACTIVITY_USEFUL;
  default:
    return role_is_mpi(call->role) ? ACTIVITY_MPI : ACTIVITY_SYNC;
  }
}

static void spend(struct thread_times *times, enum activity activity, uint64_t time) {
  if (!times->has_finalized)
    times->activities[activity] += time;
}

static void take_call(struct survey *survey, struct thread_survey *thread, const struct model_state *state,
                      uint64_t self) {
  struct thread_times *times = &thread->times;
  const struct trace_call *call = state->call.function;
  enum activity activity = activity_of(call);
  if (call->id == CALL_MPI_Init || call->id == CALL_MPI_Init_thread) {
    *times = (struct thread_times){.work_begin = state->end};
  } else if (call->id == CALL_MPI_Finalize) {
    times->has_finalized = true;
    times->work_end = state->begin;
    times->finalize_site = state->site->id;
  } else {
    spend(times, activity, self);
  }
  if (call->role == ROLE_thread_create)
    thread->last_function = 0;
  if (call->role == ROLE_thread_join)
    times->joining += self;
  if (call->role == ROLE_omp_idle && !state->call.result)
    thread_waits_take_dismissal(survey, state);
  if (activity != ACTIVITY_USEFUL && state->is_unfinished)
    thread->unfinished = stay_of_call(state);
  else if (call->id == CALL_MPI_Probe || call->id == CALL_MPI_Mprobe)
    rank_waits_take_probe(survey, stay_of_call(state));
  else if (call->role == ROLE_mpi_probe || call->role == ROLE_mpi_wait)
    thread->last_poll_end = state->end;
  else if (activity == ACTIVITY_SYNC)
    thread_waits_take_call(survey, state);
}

static void finish_process(struct survey *survey, struct process_survey *process) {
  thread_waits_finish(survey, process);
  contention_finish(survey, process);
  sharing_finish(survey, process);
}

static void take_life(struct survey *survey, struct thread_survey *thread, const struct model_state *life) {
  struct thread_times *times = &thread->times;
  times->begin = life->begin;
  times->end = life->end;
  times->last_active = thread->unfinished.end == life->end ? thread->unfinished.begin : life->end;
  times->work_begin = times->work_begin ?: life->begin;
  times->work_end = MAX(times->work_end ?: life->end, times->work_begin);
  uint64_t rest = times->work_end - times->work_begin;
  times->activities[ACTIVITY_STARTUP] = life->end - life->begin - rest;
  for (enum activity activity = ACTIVITY_MPI; activity <= ACTIVITY_RECORDER; activity++)
    rest -= MIN(rest, times->activities[activity]);
  times->activities[ACTIVITY_USEFUL] = rest;

  uint32_t index = life->thread->index;
  g_autoptr(GByteArray) packed = g_byte_array_new();
  thread_profile_pack(&thread->profile, packed);
  courier_send(&survey->courier, (struct parcel){PARCEL_PROFILE, index, packed->data, packed->len});
  courier_send(&survey->courier, (struct parcel){PARCEL_TIMES, index, times, sizeof *times});
  finish_delays(survey, index);
  g_clear_pointer(&thread->constructs, g_array_unref);
  if (--thread->process->live_threads == 0)
    finish_process(survey, thread->process);
}

void survey_take_state(void *context, const struct model_state *state) {
  struct survey *survey = context;
  struct thread_survey *thread = &survey->threads[state->thread->index];
  if (thread->process != survey->current)
    thread_profile_prefetch(&thread->profile);
  survey->current = thread->process;
  if (state->kind == MODEL_HOLD) {
    thread->is_guarded = false;
    contention_take_hold(thread->process, state);
  }
  if (!profile_takes(state))
    return;
  uint64_t self =
      thread_profile_add(&thread->profile, state, state->end - state->begin, &survey->model->filter);
  thread->last_poll_end = 0;
  switch (state->kind) {
  case MODEL_CALL:
    take_call(survey, thread, state, self);
    break;
  case MODEL_FUNCTION:
    thread->last_function = state->site->id;
    if (state->depth <= OUTER_DEPTHS)
      thread->outer_sites[state->depth - 1] = state->site->id;
    break;
  case MODEL_TRANSFER:
    spend(&thread->times, ACTIVITY_RECORDER, self);
    sharing_take_transfer(thread, state);
    break;
  case MODEL_CONSTRUCT:
    thread_waits_take_construct(survey, state);
    break;
  case MODEL_LIFE:
    take_life(survey, thread, state);
    break;
  default:
    break;
  }
}

// Polls are only counted. If they leave no room for work between them, they are one long probe.
void survey_take_instant(void *context, const struct model_instant *instant) {
  enum { LONGEST_IDLE_POLL = 10000 };
  struct survey *survey = context;
  struct thread_survey *thread = &survey->threads[instant->thread->index];
  if (instant->kind != MODEL_POLLS || !instant->call || !thread->last_poll_end)
    return;
  struct stay stay = {thread->last_poll_end, instant->time, instant->thread->index, instant->site->id,
                      instant->call->id};
  thread->last_poll_end = 0;
  if (stay.end <= stay.begin || (stay.end - stay.begin) / LONGEST_IDLE_POLL > instant->value)
    return;
  spend(&thread->times, ACTIVITY_MPI, stay.end - stay.begin);
  rank_waits_take_probe(survey, stay);
}

void survey_take_link(void *context, const struct model_link *link) {
  struct survey *survey = context;
  if (link->kind != MODEL_MESSAGE) {
    thread_waits_take_link(survey, link);
    return;
  }
  struct traffic_sums *sums = tally_obtain(&survey->traffic, link->from.thread->rank, link->to.thread->rank);
  sums->messages++;
  sums->bytes += link->bytes;
  rank_waits_take_message(survey, link);
}

static void finish(void *context) {
  struct survey *survey = context;
  for (guint i = 0; i < survey->model->processes->len; i++)
    finish_process(survey, &survey->processes[i]);
  for (uint32_t i = 0; i < survey->model->thread_count; i++)
    finish_delays(survey, i);
  courier_send(&survey->courier, (struct parcel){PARCEL_TRAFFIC, 0, survey->traffic.entries,
                                                 survey->traffic.count * sizeof(struct traffic_sums)});
  tally_clear(&survey->traffic);
}

void survey_start(struct survey *survey, const struct model *model,
                  void (*take)(void *context, const struct parcel *parcel)) {
  *survey = (struct survey){{finish, .take = take},
                            model,
                            g_new0(struct thread_survey, model->thread_count + 1),
                            g_new0(struct process_survey, model->processes->len + 1),
                            .traffic = TALLY_OF(struct traffic_sums)};
  struct process_survey *process = survey->processes;
  for (size_t i = 0; i < model->thread_count; i++) {
    process += i && model->threads[i].rank != model->threads[i - 1].rank;
    process->live_threads++;
    process->locks = TALLY_OF(struct lock_sums);
    process->addresses = TALLY_OF(struct address_sums);
    process->wakers = TALLY_OF(struct waker);
    survey->threads[i].process = process;
  }
}

void survey_clear(struct survey *survey) {
  for (size_t i = 0; i < survey->model->thread_count; i++) {
    thread_profile_clear(&survey->threads[i].profile);
    g_clear_pointer(&survey->threads[i].constructs, g_array_unref);
  }
  g_free(survey->threads);
  g_free(survey->processes);
}
