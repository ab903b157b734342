// Steers a replay to a consistent state, and tells when it is there.
#ifndef PARTRACE_DRIVER_REPLAY_HALT_H
#define PARTRACE_DRIVER_REPLAY_HALT_H

#include "driver/partrace/replay/cut.h"
#include "driver/partrace/replay/session.h"

struct event_name {
  const struct trace_thread *thread;
  uint64_t index;
  uint64_t position; // to which the thread goes on after the event; 0 for none
};

struct halt {
  const struct session *session;
  struct cut *cut;
  struct event_name event; // without a thread if the state is not that of an event
  uint64_t events;         // that its thread must have replayed
  bool must_be_held;       // the event is not one that the runtime counts
  gint64 last_widening;
};

// Takes RANK.THREAD:INDEX, maybe with @POSITION. Exits with STATUS_USAGE if the trace has no such event;
// `what` starts the message.
struct event_name halt_parse_event(const struct trace *trace, const char *what, const char *text);

// These gate every rank of a steered session.
struct halt *halt_at_cut(const struct session *session, struct cut *cut);
// The earliest state that contains the event. Before the ranks start.
struct halt *halt_at_event(const struct session *session, struct event_name event);

// `idle_time` is how long no rank has made progress, in microseconds. Lets threads run further if a library
// has long been waiting for them.
bool halt_has_arrived(struct halt *halt, gint64 idle_time);
// If so, and the job is at the end of its recording, the state needs what a cut-off log has lost.
bool halt_has_run_out_of_guesses(gint64 idle_time);
// Lets the replay run on.
void halt_release(const struct halt *halt);

#endif
