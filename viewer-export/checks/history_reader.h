// What history_read.c and history_events.c share while they read one rank.
#ifndef PARTRACE_CHECKS_HISTORY_READER_H
#define PARTRACE_CHECKS_HISTORY_READER_H

#include "viewer-export/checks/misuses.h"

struct reader {
  struct history *history;
  struct rank_history *rank;
  struct misuses *misuses;
  GHashTable *pending;   // name -> struct request, until it is completed or freed
  GHashTable *groups[2]; // window -> the peers of its last MPI_Win_start, and of its last MPI_Win_post
};

// A thread's latest MPI call, and what remarks have said about its next one.
struct caller {
  struct mpi_call *call;
  GPtrArray *own; // the requests that the call has posted
  struct window_call *window_call;
  GArray *awaited; // of int64_t; null if the log does not list them
  struct attendance *attendance;
  struct request *probe;
  uint64_t missing; // as in `struct request`
  bool is_wrong;
};

// Null if there is none.
struct request *reader_find_pending(const struct reader *reader, uint64_t name);
// Completes the pending request of that name, if any, and returns it.
struct request *reader_complete(struct reader *reader, struct caller *caller, uint64_t name);
// A request with the name 0 cannot be looked up.
void reader_post(struct reader *reader, struct caller *caller, struct request *request, uint64_t name);
struct request *reader_new_transfer(struct reader *reader, enum request_kind kind, uint64_t scope,
                                    int64_t peer, int64_t tag);
// That of the open or the next call.
struct window_call *reader_window_call(struct reader *reader, struct caller *caller);
// For a `struct call_listener`.
void reader_read_event(void *context, struct seen_thread *thread, struct seen_call *seen,
                       const struct trace_event *event);

#endif
