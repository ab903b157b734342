// Runs gdb or gdbserver on a replay, and serves it.
//
// The debugger starts its program through `partrace replay --start-debugged SOCKET`, as often as the user
// likes. Each start, and each question of our gdb commands, is one connection that a forked child answers.
#ifndef PARTRACE_DRIVER_REPLAY_DEBUGGER_H
#define PARTRACE_DRIVER_REPLAY_DEBUGGER_H

#include "driver/partrace/replay/visit.h"

#define DEBUGGER_START_OPTION "start-debugged"

struct debugger {
  struct session_request request;
  const struct trace_process *process; // that is debugged
  struct event_name stop_at;           // without a thread if there is none
  bool is_forced;
  int port;                  // for gdbserver, where 0 is any free one; -1 for gdb
  char **arguments;          // for gdb
  const struct visit *visit; // null unless gdb begins in a viewer's replay
  // Set while it runs. It stages the executable, and collects what the runs share.
  struct session base;
};

// Returns the status that `partrace replay` exits with.
int debugger_run(struct debugger *debugger);

// In the debugger's child: starts a run, and becomes its rank.
G_NORETURN void debugger_start_rank(const char *socket_path);

// A new steered session that knows what the debugger's first check found.
struct session debugger_create_session(const struct debugger *debugger, const struct session_request *request,
                                       const struct trace_process *debugged);

// In the base session's folder: a link to the latest run's, and the event that the next run stops at.
#define DEBUGGER_RUN_LINK "run"
#define DEBUGGER_GOAL_FILE "goal"

#endif
