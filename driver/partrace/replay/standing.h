// Where the threads of a steered replay stand, and what each holds and waits for, from their reports and the
// events that they have replayed.
#ifndef PARTRACE_DRIVER_REPLAY_STANDING_H
#define PARTRACE_DRIVER_REPLAY_STANDING_H

#include "driver/partrace/replay/session.h"

struct open_call {
  const struct trace_call *call; // null if there is none
  const struct trace_site *site;
  uint64_t object;
  uint64_t argument;
  uint64_t condition;
  uint64_t communicator; // of a collective operation
  uint64_t request;      // of a blocking send
};

// A send or a receive that is posted and not complete.
struct open_request {
  bool is_send;
  int64_t peer;
  int64_t tag;
};

struct standing {
  const struct trace_thread *thread;
  const struct session_lane *lane; // null once the thread has ended
  uint64_t events;
  struct open_call open;
  const struct trace_site *site;      // of its last event that has one, or of its innermost timed function
  const struct trace_call *last_call; // if its last event ended one
  GHashTable *locks;                  // how often it holds each, by address
  GHashTable *requests;               // of struct open_request, by number
  GHashTable *collectives;            // how many it has entered, by communicator
  GHashTable *members;                // GArray of int64_t, by communicator that it has created
};

// An array of `struct standing` for the threads that have started, by rank and number.
GArray *standing_of_job(const struct session *session);

// One line for each thread.
void standing_print(const struct session *session, FILE *out);

#endif
