// The processes of one replay, as their supervisor sees them: starting, progress, arrival and ending.
#ifndef PARTRACE_DRIVER_REPLAY_JOB_H
#define PARTRACE_DRIVER_REPLAY_JOB_H

#include "driver/partrace/replay/session.h"

#include <signal.h>

enum { JOB_SIGNAL_STATUS = 128 };

struct job {
  const struct session *session;
  struct relays *relays;
  sigset_t signals;
  GPid child; // the launcher or the only rank; 0 if there is none
  bool has_child_ended;
  int child_status; // as a shell shows it
  int interruption; // the signal that asked us to stop
  gint64 last_progress;
};

struct job job_start(const struct session *session);
// Sleeps briefly. Returns whether the child, if any, still runs, and nobody has asked us to stop.
// Exits with STATUS_USAGE if a rank has refused to start.
bool job_pause(struct job *job);
// The microseconds since any rank made progress.
gint64 job_measure_idle_time(struct job *job);
// Whether every rank has come as far as its recording.
bool job_has_arrived(const struct job *job, gint64 idle_time);

// Lets the ranks that ended by themselves do so.
void job_let_end(struct job *job);
// Gives the rank that has diverged time to say so.
void job_await_report(struct job *job);
// Ends all that is left.
void job_stop(struct job *job);

// Whether the process's log lacks its end.
bool job_is_cut(const struct trace_process *process);

#endif
