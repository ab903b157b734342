// The scratch folder of one replay; runtime/log/session.h says what the runtime finds there.
#ifndef PARTRACE_DRIVER_REPLAY_SESSION_H
#define PARTRACE_DRIVER_REPLAY_SESSION_H

#include "runtime/log/session.h"
#include "viewer-export/trace/trace.h"

#include <stdio.h>

#define SESSION_HOST_FILE "host"       // where the supervisor runs
#define SESSION_REFUSAL_FILE "refusal" // why a rank finds the command line wrong

// What the user asks of every run of a replay.
struct session_request {
  const struct trace *trace;
  const struct trace_process *alone; // null for the whole job
  const char *launcher;              // null for mpirun
  const char *output_folder;         // may be null
};

struct session {
  const struct trace *trace;
  GPtrArray *processes; // those that are replayed
  bool is_alone;
  const char *launcher;
  const char *folder;
  struct session_control *control;
  struct session_steering **steering;   // by rank; null unless the replay is steered
  const struct trace_process *debugged; // or null
};

// A folder that all ranks can reach. It is removed when this process ends, as a session's is.
const char *session_create_folder(const struct session_request *request);
struct session session_create(const struct session_request *request);
// Before the ranks start. `debugged` may be null.
void session_steer(struct session *session, const struct trace_process *debugged);
// Opens the steered session of another process.
struct session session_join(const struct session_request *request, const char *folder);

// Names something that has changed, in case the replay diverges. The first one counts.
void session_suspect(const struct session *session, const char *cause);

// For a steered session. The thread's report, or null if it has not started or has ended.
const struct session_lane *session_lane_of(const struct session *session, const struct trace_thread *thread);
uint64_t session_events_replayed(const struct session *session, const struct trace_thread *thread);
// Also counts the entry or return of a function at which the thread is held.
uint64_t session_events_shown(const struct session *session, const struct trace_thread *thread);

// Helpers for the files of a session. They exit on failure.
void *session_map(const char *folder, const char *name, size_t size);
void session_write(const char *folder, const char *name, const void *data, size_t size);
// Null if there is no such file.
char *session_read(const char *folder, const char *name, gsize *size);
void session_link(const char *folder, const char *name, const char *target);
size_t session_control_size(uint32_t rank_count);

#endif
