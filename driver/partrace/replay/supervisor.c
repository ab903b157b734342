#include "driver/partrace/replay/supervisor.h"

#include "driver/partrace/command.h"
#include "viewer-export/trace/outcome.h"

enum { HINT_TIME = 30 * G_USEC_PER_SEC };

static bool follow_job(struct job *job, struct halt *halt) {
  bool has_hinted = false;
  while (job_pause(job) && !job->session->control->has_diverged) {
    gint64 idle_time = job_measure_idle_time(job);
    if (halt ? halt_has_arrived(halt, idle_time) : job_has_arrived(job, idle_time))
      return true;
    if (halt && halt_has_run_out_of_guesses(idle_time) && job_has_arrived(job, idle_time)) {
      job_stop(job);
      command_fail(STATUS_BAD_TRACE,
                   "the replay cannot get there: that needs events which the trace has lost");
    }
    if (idle_time > HINT_TIME && !has_hinted) {
      command_warn("no event has been replayed for %d s: the program is in a long library call, or waits for "
                   "something that is not recorded",
                   HINT_TIME / G_USEC_PER_SEC);
      has_hinted = true;
    }
  }
  return job_has_arrived(job, 0);
}

static int report_early_end(const struct job *job) {
  const struct session_control *control = job->session->control;
  bool has_started = true;
  for (guint i = 0; i < job->session->processes->len; i++) {
    const struct trace_process *process = job->session->processes->pdata[i];
    has_started &= control->ranks[process->rank].state != RANK_NOT_STARTED;
  }
  if (!has_started && job->session->launcher && job->child_status == EXIT_SUCCESS)
    command_fail(STATUS_BAD_TRACE,
                 "the launcher ended without starting the replay; give it no program, as in --launcher "
                 "'mpirun -n %u'",
                 job->session->trace->rank_count);
  if (!has_started || job->child_status == STATUS_BAD_TRACE)
    command_fail(STATUS_BAD_TRACE, "the replay could not %s (status %d)", has_started ? "go on" : "start",
                 job->child_status);
  command_fail(STATUS_DIVERGED,
               "REPLAY DIVERGED: the program ended with status %d before its recording did%s%s",
               job->child_status, control->suspicion[0] ? "; likely cause: " : "", control->suspicion);
}

const struct trace_process *supervisor_find_failure(const struct session *session) {
  if (!session->is_alone)
    return outcome_first_failure(session->trace);
  return outcome_process_status(session->processes->pdata[0]) > 0 ? session->processes->pdata[0] : NULL;
}

static int report_end(const struct job *job) {
  const struct session *session = job->session;
  const struct trace_process *failed = supervisor_find_failure(session);
  int status = session->is_alone ? outcome_process_status(session->processes->pdata[0])
                                 : outcome_job_status(session->trace);
  bool has_cut = false;
  for (guint i = 0; i < session->processes->len; i++) {
    const struct trace_process *process = session->processes->pdata[i];
    has_cut |= process->has_tail || (job_is_cut(process) && !process->ending);
    status = process->has_tail ? OUTCOME_UNKNOWN : status;
  }
  if (has_cut) {
    command_warn(
        "the replay has reached the end of a trace that is cut off; the recorded run went on from here");
    return status == OUTCOME_UNKNOWN ? JOB_SIGNAL_STATUS + SIGKILL : status;
  }
  if (failed && (!failed->ending || failed->ending->how != ENDING_EXIT)) {
    g_autofree char *ending = outcome_describe(failed);
    g_printerr("partrace: replayed to the end: rank %u %s\n", failed->rank, ending);
  }
  return status == OUTCOME_UNKNOWN ? job->child_status : status;
}

struct verdict supervisor_conclude(struct job *job, bool has_arrived, bool is_halted) {
  const struct session_control *control = job->session->control;
  if (control->has_diverged)
    job_await_report(job);
  else if (has_arrived && !is_halted)
    job_let_end(job);
  job_stop(job);
  if (control->has_diverged)
    return (struct verdict){false, STATUS_DIVERGED};
  if (job->interruption)
    return (struct verdict){false, JOB_SIGNAL_STATUS + job->interruption};
  if (!has_arrived)
    return (struct verdict){false, report_early_end(job)};
  return (struct verdict){true, is_halted ? 0 : report_end(job)};
}

struct verdict supervisor_run(const struct session *session, struct halt *halt) {
  struct job job = job_start(session);
  return supervisor_conclude(&job, follow_job(&job, halt), halt);
}
