// How `partrace replay` and the processes that it replays talk. A trace's executable brings its own runtime,
// so this is as fixed as the log format.
#ifndef PARTRACE_LOG_SESSION_H
#define PARTRACE_LOG_SESSION_H

#include <stdatomic.h>
#include <stdint.h>

// Names a scratch folder, which holds these.
#define SESSION_VARIABLE "PARTRACE_REPLAY"
#define SESSION_RANK_VARIABLE "PARTRACE_REPLAY_RANK"
#define SESSION_TRACE_LINK "trace"
#define SESSION_OUTPUT_FOLDER "output"
#define SESSION_LIBRARY_FOLDER "lib" // libraries that are no longer where they were
#define SESSION_CONTROL_FILE "control"

enum rank_state { RANK_NOT_STARTED, RANK_RUNNING, RANK_ENDING };

struct session_rank {
  _Alignas(64) _Atomic uint32_t state;
  _Atomic uint32_t pid;
  _Atomic uint32_t threads_with_events; // that still have events to replay
  _Atomic uint32_t threads_not_halted;
  _Atomic uint32_t has_progressed; // the rank sets it, the supervisor clears it
};

// The control file, which all of them map.
struct session_control {
  uint32_t rank_count;
  _Atomic uint32_t has_diverged;
  // Ranks wait for this before they end, or the launcher would kill those that are behind.
  _Atomic uint32_t may_end;
  _Atomic uint32_t is_debugged;
  // What the supervisor found changed since the recording, as a likely cause of divergence; may be empty.
  char suspicion[496];
  struct session_rank ranks[];
};

#endif
