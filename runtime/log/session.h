// How `partrace replay` and the processes that it replays talk. A trace's executable brings its own runtime,
// so this is as fixed as the log format.
#ifndef PARTRACE_LOG_SESSION_H
#define PARTRACE_LOG_SESSION_H

#include "runtime/log/format.h"

#include <stdatomic.h>
#include <stdint.h>

// Names a scratch folder, which holds these.
#define SESSION_VARIABLE "PARTRACE_REPLAY"
#define SESSION_RANK_VARIABLE "PARTRACE_REPLAY_RANK"
#define SESSION_TRACE_LINK "trace"
#define SESSION_NAME_LINK "name" // optional: the trace as the user knows it, which may be a pack
#define SESSION_OUTPUT_FOLDER "output"
#define SESSION_LIBRARY_FOLDER "lib" // libraries that are no longer where they were
#define SESSION_CONTROL_FILE "control"
#define SESSION_STEERING_FILE "rank-%u.steering" // only if the replay is debugged or is to stop
#define SESSION_PAYLOAD_LINK "payload" // if it exists, one rank runs alone and takes MPI's results from there
#define SESSION_NEW_PAYLOAD_LINK "new-payload-%u" // if it exists, that rank stores MPI's results there

enum rank_state { RANK_NOT_STARTED, RANK_RUNNING, RANK_ENDING };

struct session_rank {
  _Alignas(64) _Atomic uint32_t state;
  _Atomic uint32_t pid;
  _Atomic uint32_t threads_with_events; // that still have events to replay
  _Atomic uint32_t threads_not_halted;
  _Atomic uint32_t has_progressed; // the rank sets it, the supervisor clears it
  _Atomic uint32_t is_remote;      // it shares no mapping with any other rank
};

// The control file, which all of them map.
struct session_control {
  uint32_t rank_count;
  _Atomic uint32_t has_diverged;
  // Ranks wait for this before they end, or the launcher would kill those that are behind.
  _Atomic uint32_t may_end;
  _Atomic uint32_t is_over; // ranks on other hosts are to be killed
  // What the supervisor found changed since the recording, as a likely cause of divergence; may be empty.
  char suspicion[496];
  struct session_rank ranks[];
};

// A rank's steering file follows. While it is gated, a thread stops once its lane has reached its goal,
// unless one that is short of its own waits for more. So goals of 0 pause a replay, raising them steps it,
// and ungating resumes it.

enum { SESSION_WATCH_SIZE = 256 };

struct session_lane_orders {
  _Atomic uint64_t goal;
  uint64_t certain_position; // for the watch: the state that is asked about is at or beyond this
};

// A thread also stops at this call of a function, or at its return. Set before the rank starts.
struct session_call_goal {
  uint64_t function; // a site; 0 for none
  uint64_t count;    // from 1, in this thread
  uint32_t thread;
  uint32_t is_return;
  uint64_t events; // for reports: one more than the index of the event
};

// Memory whose last write is to be reported. Set before the rank starts.
struct session_watch {
  uint64_t address;
  uint64_t size; // 0 for none
  uint8_t seen_value[SESSION_WATCH_SIZE];
};

struct session_orders {
  _Atomic uint32_t is_debugged;
  _Atomic uint32_t is_gated;
  // Counting up asks the lane's thread to stop in the debugger, which it does if it is waiting.
  _Atomic uint32_t traps_asked;
  _Atomic uint32_t trap_lane;
  struct session_call_goal call;
  struct session_watch watch;
  struct session_lane_orders lanes[LOG_MAX_LANES];
};

enum lane_state {
  LANE_EMPTY,
  LANE_RUNNING,
  LANE_IN_CALL, // a wrapped one
  LANE_WAITING, // for an edge
  LANE_HELD,    // at its goal
  LANE_HALTED,  // at the end of its recording
  LANE_ENDED,
};

struct session_lane {
  _Alignas(64) _Atomic uint32_t state;
  uint32_t thread;
  uint32_t tid;
  uint32_t awaited_lane;
  uint64_t awaited_position;
  _Atomic uint64_t held_position;
  _Atomic uint64_t events; // one more than the index of the thread's last replayed event
  // For a debugger, which has no types: the thread's `struct partrace_tls`, and the lane's position.
  uint64_t ticks_address;
  uint64_t position_address;
};

struct session_write {
  uint64_t count; // of writes so far
  uint64_t events;
  uint32_t thread;
  uint32_t line;
  uint32_t left_seen_value;
  char file[1024];
  char function[512];
};

struct session_report {
  _Atomic uint32_t lane_count;
  _Atomic uint32_t traps_made;
  // From %fs to `struct partrace_tls`, and to a pointer that is null on threads that are not replayed.
  int64_t ticks_offset;
  int64_t self_offset;
  struct session_write last_write;
  struct session_lane lanes[LOG_MAX_LANES];
};

struct session_steering {
  struct session_orders orders; // the driver writes these
  struct session_report report; // and the rank this
  // The driver writes this too: calls before this position do not count towards `orders.call`.
  uint64_t first_counted_position;
};

#endif
