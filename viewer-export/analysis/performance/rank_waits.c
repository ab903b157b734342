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

static bool spreads_from_root(enum call_id call) {
  return call == CALL_MPI_Bcast || call == CALL_MPI_Scatter || call == CALL_MPI_Scatterv;
}

// A member that left before the last one came did not need it. That rule covers every pattern of data, as
// well as what a library's algorithm adds to it.
void rank_waits_take_collective(void *context, const struct model_collective *collective) {
  struct survey *survey = context;
  const struct model_filter *filter = &survey->model->filter;
  struct deed last = {0};
  struct deed root = {0};
  for (size_t i = 0; i < collective->count; i++) {
    const struct model_member *member = &collective->members[i];
    struct deed arrival = {member->point.since, member->point.thread->index, member->point.site->id};
    if (arrival.time > last.time)
      last = arrival;
    if (member->collective.root == member->point.thread->rank)
      root = arrival;
  }
  struct deed last_before = {0}; // among the lower ranks, which a scan needs
  for (size_t i = 0; i < collective->count; i++) {
    struct stay stay = stay_until(&collective->members[i].point, filter);
    stay.begin = MAX(collective->members[i].point.since, filter->from);
    stay.end = MIN(stay.end, filter->to);
    enum wait_cause cause = stay.call == CALL_MPI_Barrier ? CAUSE_barrier : CAUSE_collective;
    struct deed needed = spreads_from_root(stay.call) ? root : (struct deed){0};
    if (stay.call == CALL_MPI_Scan || stay.call == CALL_MPI_Exscan)
      needed = last_before;
    if (!survey_blame(survey, stay, needed, cause))
      survey_blame(survey, stay, last, cause);
    if (stay.begin > last_before.time)
      last_before = deed_of_arrival(stay);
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
