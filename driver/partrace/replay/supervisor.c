#include "driver/partrace/replay/supervisor.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/launch.h"
#include "viewer-export/trace/outcome.h"

#include <signal.h>
#include <sys/wait.h>

// In microseconds.
enum {
  POLL_TIME = 5 * 1000,
  // A thread whose last event began a call may never come back from it.
  LAST_CALL_TIME = 300 * 1000,
  // In a trace that is cut off, threads wait for events that are lost.
  STUCK_TIME = 2 * G_USEC_PER_SEC,
  ENDING_TIME = 5 * G_USEC_PER_SEC,
  HINT_TIME = 30 * G_USEC_PER_SEC,
};
enum { SIGNAL_STATUS = 128 };

struct supervisor {
  const struct session *session;
  sigset_t signals;
  GPid child;
  bool has_child_ended;
  int child_status; // as a shell shows it
  int interruption; // the signal that asked us to stop
  gint64 last_progress;
};

static const struct trace_process *process_at(const struct supervisor *supervisor, guint rank) {
  return supervisor->session->trace->processes->pdata[rank];
}

static bool ends_by_itself(const struct trace_process *process) {
  const struct trace_ending *ending = process->ending;
  return ending && ending->how != ENDING_SIGNAL && (ending->how != ENDING_FAULT || ending->thread >= 0);
}

static bool is_cut(const struct trace_process *process) {
  return process->completeness != TRACE_CLOSED && process->completeness != TRACE_KILLED;
}

// Returns whether the child still runs, and nobody has asked us to stop.
static bool pause_briefly(struct supervisor *supervisor) {
  int number = sigtimedwait(&supervisor->signals, NULL, &(struct timespec){.tv_nsec = POLL_TIME * 1000L});
  if (number > 0 && number != SIGCHLD)
    supervisor->interruption = number;
  int status = 0;
  if (!supervisor->has_child_ended && waitpid(supervisor->child, &status, WNOHANG) == supervisor->child) {
    supervisor->has_child_ended = true;
    supervisor->child_status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return !supervisor->has_child_ended && !supervisor->interruption;
}

static gint64 measure_idle_time(struct supervisor *supervisor) {
  struct session_control *control = supervisor->session->control;
  gint64 now = g_get_monotonic_time();
  for (guint rank = 0; rank < control->rank_count; rank++)
    if (atomic_exchange(&control->ranks[rank].has_progressed, false) ||
        control->ranks[rank].state == RANK_NOT_STARTED)
      supervisor->last_progress = now;
  return now - supervisor->last_progress;
}

static bool has_job_arrived(const struct supervisor *supervisor, gint64 idle_time) {
  const struct session_control *control = supervisor->session->control;
  bool has_arrived = true;
  bool may_be_stuck = false;
  for (guint rank = 0; rank < control->rank_count; rank++) {
    const struct session_rank *status = &control->ranks[rank];
    const struct trace_process *process = process_at(supervisor, rank);
    bool is_replayed = status->state == RANK_RUNNING && !status->threads_with_events &&
                       (!status->threads_not_halted || idle_time > LAST_CALL_TIME);
    has_arrived &= status->state == RANK_ENDING || (is_replayed && !ends_by_itself(process));
    may_be_stuck |= is_cut(process);
  }
  return has_arrived || (may_be_stuck && idle_time > STUCK_TIME);
}

static bool follow_job(struct supervisor *supervisor) {
  bool has_hinted = false;
  while (pause_briefly(supervisor) && !supervisor->session->control->has_diverged) {
    gint64 idle_time = measure_idle_time(supervisor);
    if (has_job_arrived(supervisor, idle_time))
      return true;
    if (idle_time > HINT_TIME && !has_hinted) {
      command_warn("no event has been replayed for %d s: the program is in a long library call, or waits for "
                   "something that is not recorded",
                   HINT_TIME / G_USEC_PER_SEC);
      has_hinted = true;
    }
  }
  return has_job_arrived(supervisor, 0);
}

static guint count_living_ranks(const struct supervisor *supervisor, enum rank_state state) {
  const struct session_control *control = supervisor->session->control;
  guint count = 0;
  for (guint rank = 0; rank < control->rank_count; rank++)
    count += control->ranks[rank].state == state && kill((pid_t)control->ranks[rank].pid, 0) == 0;
  return count;
}

static void stop_job(struct supervisor *supervisor) {
  const struct session_control *control = supervisor->session->control;
  for (guint rank = 0; rank < control->rank_count && !supervisor->has_child_ended; rank++)
    if (control->ranks[rank].state != RANK_NOT_STARTED)
      kill((pid_t)control->ranks[rank].pid, SIGKILL);
  // A launcher still has output to pass on, and then ends by itself.
  static const int escalation[] = {0, SIGTERM, SIGKILL};
  for (size_t step = supervisor->interruption != 0;
       step < G_N_ELEMENTS(escalation) && !supervisor->has_child_ended; step++) {
    kill(supervisor->child, escalation[step]);
    for (gint64 end = g_get_monotonic_time() + ENDING_TIME;
         !supervisor->has_child_ended && g_get_monotonic_time() < end;)
      pause_briefly(supervisor);
  }
}

// Ranks that end by themselves do so now. The others are stopped only after them.
static void let_job_end(struct supervisor *supervisor) {
  supervisor->session->control->may_end = true;
  bool must_stop_some = count_living_ranks(supervisor, RANK_RUNNING);
  gint64 end = g_get_monotonic_time() + ENDING_TIME;
  while ((!must_stop_some || (count_living_ranks(supervisor, RANK_ENDING) && g_get_monotonic_time() < end)) &&
         pause_briefly(supervisor)) {
  }
}

static void wait_for_report(struct supervisor *supervisor) {
  for (gint64 end = g_get_monotonic_time() + ENDING_TIME;
       g_get_monotonic_time() < end && pause_briefly(supervisor);) {
  }
}

static int report_early_end(const struct supervisor *supervisor) {
  const struct session_control *control = supervisor->session->control;
  bool has_started = true;
  for (guint rank = 0; rank < control->rank_count; rank++)
    has_started &= control->ranks[rank].state != RANK_NOT_STARTED;
  if (!has_started || supervisor->child_status == STATUS_BAD_TRACE)
    command_fail(STATUS_BAD_TRACE, "the replay could not %s (status %d)", has_started ? "go on" : "start",
                 supervisor->child_status);
  command_fail(STATUS_DIVERGED,
               "REPLAY DIVERGED: the program ended with status %d before its recording did%s%s",
               supervisor->child_status, control->suspicion[0] ? "; likely cause: " : "", control->suspicion);
}

static int report_end(const struct supervisor *supervisor) {
  const struct trace *trace = supervisor->session->trace;
  const struct trace_process *failed = outcome_first_failure(trace);
  int status = outcome_job_status(trace);
  bool has_cut = false;
  for (guint rank = 0; rank < trace->rank_count; rank++)
    has_cut |= is_cut(process_at(supervisor, rank)) && !process_at(supervisor, rank)->ending;
  if (has_cut) {
    command_warn(
        "the replay has reached the end of a trace that is cut off; the recorded run went on from here");
    return status == OUTCOME_UNKNOWN ? SIGNAL_STATUS + SIGKILL : status;
  }
  if (failed && (!failed->ending || failed->ending->how != ENDING_EXIT)) {
    g_autofree char *ending = outcome_describe(failed);
    g_printerr("partrace: replayed to the end: rank %u %s\n", failed->rank, ending);
  }
  const struct trace_ending *first_ending = process_at(supervisor, 0)->ending;
  bool became_another_program = first_ending && first_ending->how == ENDING_EXEC;
  return status == OUTCOME_UNKNOWN || became_another_program ? supervisor->child_status : status;
}

int supervisor_run(const struct session *session, const char *launcher) {
  struct supervisor supervisor = {.session = session, .last_progress = g_get_monotonic_time()};
  static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  sigemptyset(&supervisor.signals);
  for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
    sigaddset(&supervisor.signals, awaited[i]);
  sigprocmask(SIG_BLOCK, &supervisor.signals, NULL);
  (void)signal(SIGCHLD, SIG_DFL);
  supervisor.child = launch_job(session, launcher);

  bool has_arrived = follow_job(&supervisor);
  if (session->control->has_diverged)
    wait_for_report(&supervisor);
  else if (has_arrived)
    let_job_end(&supervisor);
  stop_job(&supervisor);
  if (session->control->has_diverged)
    return STATUS_DIVERGED;
  if (supervisor.interruption)
    return SIGNAL_STATUS + supervisor.interruption;
  return has_arrived ? report_end(&supervisor) : report_early_end(&supervisor);
}
