// A debugger's visit to the replay that a viewer steers. The viewer's flight is the host, and
// `partrace replay --attach` is the guest. They share a file of the session, which the host polls.
#ifndef PARTRACE_DRIVER_REPLAY_VISIT_H
#define PARTRACE_DRIVER_REPLAY_VISIT_H

#include "driver/partrace/replay/debuggee.h"

enum visit_state { VISIT_NONE, VISIT_HELD, VISIT_RUNNING };

struct visit_file {
  _Atomic pid_t guest; // 0 if there is none. A guest claims it, and the host clears it
  // The guest writes the rank before its first wish. The host sets `state` to a wish that it has met.
  uint32_t rank;
  _Atomic enum visit_state wish;
  _Atomic enum visit_state state;
  _Atomic bool is_intact; // the process has no breakpoints, and no effects of the debugger's calls
  _Atomic bool is_closed; // the host has ended the replay
  bool is_forced;
  pid_t host;
  char reason[DEBUGGEE_REASON_SIZE]; // for a stop that the host has asked for
};

// The host's side.
struct visit_file *visit_invite(const struct session *session, bool is_forced);
// VISIT_NONE also if the guest has died.
enum visit_state visit_find_wish(struct visit_file *file);
// Makes room for the next guest.
void visit_forget(struct visit_file *file);
// Ends the guest's debugger, which would keep the process from ending, and waits briefly for that.
void visit_dismiss(struct visit_file *file);

// The guest's side.
struct visit {
  struct visit_file *file;
  const char *folder; // of the session
  const struct session_control *control;
  const char *trace;
  const char *launcher; // may be null
  uint32_t rank;
  pid_t process;
  pid_t thread;
  pid_t guest;
};

// `id` names a process or thread. Exits with STATUS_USAGE unless that is in a viewer's replay.
struct visit *visit_find(const char *id);
// Exits with STATUS_USAGE if another debugger is there.
void visit_begin(const struct visit *visit);
// Returns once the host has met the wish, or has ended. Does nothing once the visit is over.
void visit_wish(const struct visit *visit, enum visit_state wish, bool is_intact);
// Says, once, why the replay has stopped the debugger, if it has.
void visit_print_reason(const struct visit *visit);
// Returns false if the replay has diverged.
bool visit_end(const struct visit *visit);

#endif
