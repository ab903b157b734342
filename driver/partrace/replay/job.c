#include "driver/partrace/replay/job.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/launch.h"
#include "driver/partrace/replay/relay.h"
#include "viewer-export/trace/symbols.h"

#include <sys/wait.h>

// In microseconds.
enum {
  POLL_TIME = 5 * 1000,
  // A thread whose last event began a call may never come back from it.
  LAST_CALL_TIME = 300 * 1000,
  // In a trace that is cut off, threads wait for events that are lost.
  STUCK_TIME = 2 * G_USEC_PER_SEC,
  ENDING_TIME = 5 * G_USEC_PER_SEC,
};

static const struct trace_process *process_at(const struct job *job, guint index) {
  return job->session->processes->pdata[index];
}

static struct session_rank *status_at(const struct job *job, guint index) {
  return &job->session->control->ranks[process_at(job, index)->rank];
}

static bool ends_by_itself(const struct trace_process *process) {
  const struct trace_ending *ending = process->ending;
  return ending && !process->has_tail && ending->how != ENDING_SIGNAL &&
         (ending->how != ENDING_FAULT || ending->thread >= 0);
}

bool job_is_cut(const struct trace_process *process) {
  return process->has_tail ||
         (process->completeness != TRACE_CLOSED && process->completeness != TRACE_KILLED);
}

struct job job_start(const struct session *session) {
  struct job job = {
      .session = session, .relays = relays_open(session), .last_progress = g_get_monotonic_time()};
  static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  sigemptyset(&job.signals);
  for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
    sigaddset(&job.signals, awaited[i]);
  sigprocmask(SIG_BLOCK, &job.signals, NULL);
  (void)signal(SIGCHLD, SIG_DFL);
  job.child = launch_job(session);
  return job;
}

static void sleep_briefly(struct job *job) {
  int number = sigtimedwait(&job->signals, NULL, &(struct timespec){.tv_nsec = POLL_TIME * 1000L});
  if (number > 0 && number != SIGCHLD)
    job->interruption = number;
  int status = 0;
  if (job->child && !job->has_child_ended && waitpid(job->child, &status, WNOHANG) == job->child) {
    job->has_child_ended = true;
    job->child_status = WIFSIGNALED(status) ? JOB_SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
  }
  if (launch_has_launcher(job->session))
    relays_exchange(job->relays, job->has_child_ended);
}

bool job_pause(struct job *job) {
  sleep_briefly(job);
  g_autofree char *refusal = session_read(job->session->folder, SESSION_REFUSAL_FILE, NULL);
  if (refusal) {
    job_stop(job);
    command_fail(STATUS_USAGE, "%s", refusal);
  }
  return !job->has_child_ended && !job->interruption;
}

gint64 job_measure_idle_time(struct job *job) {
  gint64 now = g_get_monotonic_time();
  for (guint i = 0; i < job->session->processes->len; i++)
    if (atomic_exchange(&status_at(job, i)->has_progressed, false) ||
        status_at(job, i)->state == RANK_NOT_STARTED)
      job->last_progress = now;
  return now - job->last_progress;
}

static bool has_crashed_in_mpi(const struct trace_process *process) {
  const GArray *frames =
      process->ending && process->ending->how == ENDING_FAULT ? process->ending->backtrace : NULL;
  for (guint i = 0; frames && i < frames->len; i++) {
    const struct trace_module *module = symbols_find_module(process, g_array_index(frames, uint64_t, i));
    if (module && strstr(module->path, "/libmpi."))
      return true;
  }
  return false;
}

// How far a failing MPI call gets is not recorded. A rank may halt before the part that aborted, or wait for
// data from one that has now crashed before sending it.
static bool cannot_repeat_failure(const struct job *job, guint index) {
  const struct session_rank *status = status_at(job, index);
  const struct trace_process *process = process_at(job, index);
  if (status->state != RANK_RUNNING || !process->ending)
    return false;
  if (process->ending->how == ENDING_MPI_ABORT)
    return !status->threads_with_events && !status->threads_not_halted;
  bool has_lost_peer = false;
  for (guint i = 0; i < job->session->processes->len; i++)
    has_lost_peer |= status_at(job, i)->state == RANK_ENDING && has_crashed_in_mpi(process_at(job, i));
  return has_lost_peer && has_crashed_in_mpi(process);
}

bool job_has_arrived(const struct job *job, gint64 idle_time) {
  bool has_arrived = true;
  bool may_be_stuck = false;
  for (guint i = 0; i < job->session->processes->len; i++) {
    const struct session_rank *status = status_at(job, i);
    bool is_replayed = status->state == RANK_RUNNING && !status->threads_with_events &&
                       (!status->threads_not_halted || idle_time > LAST_CALL_TIME);
    has_arrived &= status->state == RANK_ENDING || (is_replayed && !ends_by_itself(process_at(job, i))) ||
                   (idle_time > STUCK_TIME && cannot_repeat_failure(job, i));
    may_be_stuck |= job_is_cut(process_at(job, i));
  }
  return has_arrived || (may_be_stuck && idle_time > STUCK_TIME);
}

static bool is_alive(const struct job *job, guint index) {
  uint32_t rank = process_at(job, index)->rank;
  if (relays_is_remote(job->relays, rank))
    return !relays_has_ended(job->relays, rank);
  return kill((pid_t)status_at(job, index)->pid, 0) == 0;
}

static bool is_any_alive(const struct job *job, enum rank_state state) {
  for (guint i = 0; i < job->session->processes->len; i++)
    if (status_at(job, i)->state == state && is_alive(job, i))
      return true;
  return false;
}

// The others are stopped only after them.
void job_let_end(struct job *job) {
  job->session->control->may_end = true;
  bool must_stop_some = is_any_alive(job, RANK_RUNNING);
  gint64 end = g_get_monotonic_time() + ENDING_TIME;
  while (job->child &&
         (!must_stop_some || (is_any_alive(job, RANK_ENDING) && g_get_monotonic_time() < end)) &&
         job_pause(job)) {
  }
}

void job_await_report(struct job *job) {
  for (gint64 end = g_get_monotonic_time() + ENDING_TIME; g_get_monotonic_time() < end && job_pause(job);) {
  }
}

void job_stop(struct job *job) {
  job->session->control->is_over = true;
  for (guint i = 0; i < job->session->processes->len && !job->has_child_ended; i++)
    if (status_at(job, i)->state != RANK_NOT_STARTED && process_at(job, i) != job->session->debugged &&
        !relays_is_remote(job->relays, process_at(job, i)->rank))
      kill((pid_t)status_at(job, i)->pid, SIGKILL);
  // A launcher still has output to pass on, and then ends by itself.
  static const int escalation[] = {0, SIGTERM, SIGKILL};
  for (size_t step = job->interruption != 0;
       job->child && step < G_N_ELEMENTS(escalation) && !job->has_child_ended; step++) {
    kill(job->child, escalation[step]);
    for (gint64 end = g_get_monotonic_time() + ENDING_TIME;
         !job->has_child_ended && g_get_monotonic_time() < end;)
      sleep_briefly(job);
  }
}
