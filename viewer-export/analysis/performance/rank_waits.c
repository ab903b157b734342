#include "viewer-export/analysis/performance/rank_waits.h"

void rank_waits_take_probe(struct survey *survey, struct stay stay) {
  survey->has_probes = survey->threads[stay.thread].has_probed = true;
  survey_add_delay(survey, stay.thread,
                   (struct delay){stay.begin, stay.end, stay.site, .cause = DELAY_PROBE, .call = stay.call});
}

// Most messages delay nobody, which their times show without a look at anything that they point to.
void rank_waits_take_message(struct survey *survey, const struct model_link *message) {
  const struct model_filter *filter = &survey->model->filter;
  const struct model_point *completed = &message->completed;
  if (message->from.time > message->to.entered) {
    survey_blame(survey, stay_until(&message->to, filter), deed_at(&message->from), CAUSE_late_sender);
  } else if (survey->has_probes && survey->threads[message->to.thread->index].has_probed &&
             message->from.thread != message->to.thread) {
    struct stay receive = stay_until(&message->to, filter);
    struct deed send = deed_at(&message->from);
    survey_add_delay(survey, receive.thread,
                     (struct delay){receive.begin, send.time, receive.site, send.site, send.thread,
                                    CAUSE_late_sender, receive.call});
  }
  if (completed->thread && message->posted.thread && message->posted.time > completed->entered)
    survey_blame(survey, stay_until(completed, filter), deed_at(&message->posted), CAUSE_late_receiver);
}

// Whose arrival a member needs above all.
enum need { NEEDS_LAST, NEEDS_ROOT, NEEDS_LOWER_RANKS };

static enum need need_of(enum call_id call) {
  switch (call) {
  case CALL_MPI_Bcast:
  case CALL_MPI_Ibcast:
  case CALL_MPI_Scatter:
  case CALL_MPI_Iscatter:
  case CALL_MPI_Scatterv:
  case CALL_MPI_Iscatterv:
    return NEEDS_ROOT;
  case CALL_MPI_Scan:
  case CALL_MPI_Iscan:
  case CALL_MPI_Exscan:
  case CALL_MPI_Iexscan:
    return NEEDS_LOWER_RANKS;
  default:
    return NEEDS_LAST;
  }
}

static enum wait_cause cause_of(enum call_id call) {
  switch (call) {
  case CALL_MPI_Barrier:
  case CALL_MPI_Ibarrier:
    return CAUSE_barrier;
  case CALL_MPI_Win_lock:
    return CAUSE_lock;
  case CALL_MPI_Win_fence:
  case CALL_MPI_Win_start:
  case CALL_MPI_Win_complete:
  case CALL_MPI_Win_wait:
    return CAUSE_window;
  default:
    return CAUSE_collective;
  }
}

static struct deed arrival_of(const struct model_member *member) {
  return (struct deed){member->point.since, member->thread, member->site};
}

// A member that left before the last one came did not need it. That rule covers every pattern of data, as
// well as what a library's algorithm adds to it.
void rank_waits_take_collective(void *context, const struct model_collective *collective) {
  struct survey *survey = context;
  const struct model_filter *filter = &survey->model->filter;
  const struct model_member *end = collective->members + collective->count;
  struct deed needed[] = {[NEEDS_LAST] = {0}, [NEEDS_ROOT] = {0}, [NEEDS_LOWER_RANKS] = {0}};
  for (const struct model_member *member = collective->members; member < end; member++) {
    if (member->point.since > needed[NEEDS_LAST].time)
      needed[NEEDS_LAST] = arrival_of(member);
    if (member->collective.root == member->point.thread->rank)
      needed[NEEDS_ROOT] = arrival_of(member);
  }
  for (const struct model_member *member = collective->members; member < end; member++) {
    struct stay stay = stay_until(&member->point, filter);
    stay.end = MIN(stay.end, filter->to);
    if (!survey_blame(survey, stay, needed[need_of(member->call)], cause_of(member->call)))
      survey_blame(survey, stay, needed[NEEDS_LAST], cause_of(member->call));
    if (member->point.since > needed[NEEDS_LOWER_RANKS].time)
      needed[NEEDS_LOWER_RANKS] = arrival_of(member);
  }
}

void rank_waits_add_finalize(struct performance *performance) {
  struct deed last = {0};
  for (uint32_t i = 0; i < performance->model->thread_count; i++) {
    const struct thread_times *times = &performance->threads[i];
    if (times->has_finalized && times->work_end > last.time)
      last = (struct deed){times->work_end, i, times->finalize_site};
  }
  for (uint32_t i = 0; i < performance->model->thread_count; i++) {
    struct thread_times *times = &performance->threads[i];
    if (!times->has_finalized || times->work_end >= last.time || times->end < last.time)
      continue;
    delays_add(performance->delays, i,
               &(struct delay){times->work_end, last.time, times->finalize_site, last.site, last.thread,
                               CAUSE_collective, CALL_MPI_Finalize},
               1);
    times->activities[ACTIVITY_STARTUP] -= last.time - times->work_end;
    times->activities[ACTIVITY_MPI] += last.time - times->work_end;
    times->work_end = last.time;
  }
}
