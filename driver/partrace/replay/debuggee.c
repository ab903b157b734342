#include "driver/partrace/replay/debuggee.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/launch.h"
#include "driver/partrace/replay/rank.h"
#include "driver/partrace/replay/supervisor.h"
#include "viewer-export/trace/outcome.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

// In rounds of job_pause during which the debugger lets the rank run.
enum { ROUNDS_TO_TRAP = 60, ROUNDS_TO_RESUME = 10 };

struct debuggee {
  struct job *job;
  pid_t pid;
  int handle;
  struct session_steering *steering;
  char *reason;      // null to print it
  struct halt *halt; // that is yet to be released, or null
  bool has_halted;
  bool is_stopping; // we have asked for a stop, and the user has not yet gone on from it
  bool has_shown_end;
  char unheeded[DEBUGGEE_REASON_SIZE]; // the reason for a stop that no pause has followed, as after a detach
  guint running_rounds;
};

static bool has_ended(const struct debuggee *debuggee) {
  return poll(&(struct pollfd){.fd = debuggee->handle, .events = POLLIN}, 1, 0) != 0;
}

// A debugger stops all threads together, but the first may have exited.
static bool is_paused(const struct debuggee *debuggee) {
  g_autofree char *folder = g_strdup_printf("/proc/%d/task", debuggee->pid);
  g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
  for (const char *task = NULL; tasks && (task = g_dir_read_name(tasks));) {
    g_autofree char *name = g_build_filename(task, "stat", NULL);
    g_autofree char *status = session_read(folder, name, NULL);
    const char *name_end = status ? strrchr(status, ')') : NULL;
    if (name_end && name_end[2] != 'Z')
      return g_ascii_tolower(name_end[2]) == 't';
  }
  return false;
}

// The lane of `preferred` if it is alive, or else the first one that is.
static uint32_t choose_lane(const struct debuggee *debuggee, const struct trace_thread *preferred) {
  const struct session *session = debuggee->job->session;
  if (preferred && preferred->process == session->debugged && session_lane_of(session, preferred))
    return preferred->lane;
  const struct session_report *report = &debuggee->steering->report;
  uint32_t lane = 0;
  while (lane + 1 < report->lane_count && report->lanes[lane].state == LANE_ENDED)
    lane++;
  return lane;
}

G_GNUC_PRINTF(3, 4)
static void stop(struct debuggee *debuggee, const struct trace_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *reason = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (debuggee->reason)
    g_strlcpy(debuggee->reason, reason, DEBUGGEE_REASON_SIZE);
  else if (!g_str_equal(reason, debuggee->unheeded))
    (void)fprintf(stderr, "partrace: %s\n", reason);
  g_strlcpy(debuggee->unheeded, reason, sizeof debuggee->unheeded);
  debuggee->steering->orders.trap_lane = choose_lane(debuggee, thread);
  debuggee->steering->orders.traps_asked++;
  debuggee->is_stopping = true;
  debuggee->running_rounds = 0;
}

// A thread that is blocked in a library cannot stop itself. SIGSTOP is the one signal that no mask holds up.
static void follow_stop(struct debuggee *debuggee) {
  struct session_steering *steering = debuggee->steering;
  uint32_t asked = steering->orders.traps_asked;
  const struct session_lane *lane = &steering->report.lanes[steering->orders.trap_lane];
  if (steering->report.traps_made == asked) {
    debuggee->is_stopping = debuggee->running_rounds < ROUNDS_TO_RESUME;
    return;
  }
  bool is_overdue = debuggee->running_rounds >= ROUNDS_TO_TRAP || lane->state == LANE_IN_CALL;
  if (is_overdue && atomic_exchange(&steering->report.traps_made, asked) != asked)
    tgkill(debuggee->pid, (pid_t)lane->tid, SIGSTOP);
  if (is_overdue)
    debuggee->running_rounds = 0;
}

static void reach_end(struct debuggee *debuggee) {
  const struct session *session = debuggee->job->session;
  const struct trace_ending *ending = session->debugged->ending;
  const struct trace_process *failed = supervisor_find_failure(session);
  // A crash has stopped the debugger already.
  bool is_ending = session->control->ranks[session->debugged->rank].state == RANK_ENDING;
  if (is_ending && (debuggee->has_shown_end || !ending || ending->how != ENDING_MPI_ABORT)) {
    session->control->may_end = true;
    return;
  }
  const struct trace_process *subject = failed ? failed : session->debugged;
  for (guint i = 0; i < session->processes->len && !subject->has_tail; i++)
    if (((const struct trace_process *)session->processes->pdata[i])->has_tail)
      subject = session->processes->pdata[i];
  g_autofree char *outcome =
      subject->has_tail ? g_strdup("reached max_size, and ran on") : outcome_describe(subject);
  stop(debuggee,
       ending && ending->thread >= 0 ? trace_find_thread(session->debugged, (uint64_t)ending->thread) : NULL,
       "the recording ends here: rank %u %s", subject->rank, outcome);
  debuggee->has_shown_end = true;
}

static void watch(struct debuggee *debuggee, bool is_job_whole) {
  struct job *job = debuggee->job;
  struct halt *halt = debuggee->halt;
  const struct session_control *control = job->session->control;
  gint64 idle_time = job_measure_idle_time(job);
  if (debuggee->is_stopping) {
    follow_stop(debuggee);
  } else if (halt && debuggee->has_halted) {
    halt_release(g_steal_pointer(&debuggee->halt));
  } else if (!is_job_whole && !control->may_end && debuggee->running_rounds > ROUNDS_TO_TRAP) {
    stop(debuggee, NULL, "the other ranks have %s", control->has_diverged ? "diverged" : "ended early");
  } else if (halt && (debuggee->has_halted = halt_has_arrived(halt, idle_time))) {
    stop(debuggee, halt->event.thread, "stopped at event %u.%u:%" PRIu64, halt->event.thread->process->rank,
         halt->event.thread->number, halt->event.index);
  } else if ((!halt || halt_has_run_out_of_guesses(idle_time)) && !control->may_end &&
             job_has_arrived(job, idle_time)) {
    reach_end(debuggee);
  }
}

bool debuggee_follow(struct debuggee *debuggee, bool is_held) {
  bool is_job_whole = job_pause(debuggee->job);
  if (debuggee->job->interruption || has_ended(debuggee))
    return false;
  if (is_held || is_paused(debuggee)) {
    debuggee->job->last_progress = g_get_monotonic_time();
    debuggee->running_rounds = 0;
    *debuggee->unheeded = 0;
  } else {
    debuggee->running_rounds++;
    watch(debuggee, is_job_whole);
  }
  return true;
}

struct debuggee *debuggee_adopt(struct job *job, pid_t pid, char reason[DEBUGGEE_REASON_SIZE]) {
  const struct session *session = job->session;
  struct debuggee debuggee = {job, pid, pidfd_open(pid, 0),
                              .steering = session->steering[session->debugged->rank]};
  if (debuggee.handle < 0)
    command_fail(STATUS_IO_ERROR, "cannot watch the debugged process: %s", g_strerror(errno));
  debuggee.reason = reason;
  return g_memdup2(&debuggee, sizeof debuggee);
}

void debuggee_free(struct debuggee *debuggee) {
  close(debuggee->handle);
  g_free(debuggee);
}

static bool await_stand_in(struct debuggee *debuggee) {
  g_autofree char *path = g_build_filename(debuggee->job->session->folder, RANK_ENVIRONMENT_FILE, NULL);
  while (launch_has_launcher(debuggee->job->session) && !g_file_test(path, G_FILE_TEST_EXISTS))
    if (!job_pause(debuggee->job) || has_ended(debuggee))
      return false;
  return true;
}

void debuggee_supervise(const struct session *session, struct halt *halt, pid_t pid, int connection) {
  g_autofree char *mark = g_strdup_printf(RANK_DEBUGGED_FILE, session->debugged->rank);
  session_write(session->folder, mark, "", 0);
  struct job job = job_start(session);
  struct debuggee *debuggee = debuggee_adopt(&job, pid, NULL);
  debuggee->halt = halt;
  if (await_stand_in(debuggee))
    dprintf(connection, "%u %s", session->debugged->rank, session->folder);
  close(connection);
  while (debuggee_follow(debuggee, false)) {
  }
  pidfd_send_signal(debuggee->handle, SIGKILL, NULL, 0);
  debuggee_free(debuggee);
  session->control->is_over = true;
  if (session->control->may_end)
    job_let_end(&job);
  job_stop(&job);
}
