// What a thread is in the middle of: functions, calls, locks and MPI requests. Past the log's size limit each
// frame begins by saying so again, in ordinary events, so that it makes sense without the frames before it.
#ifndef PARTRACE_ORDER_SUMMARY_H
#define PARTRACE_ORDER_SUMMARY_H

#include "runtime/log/events.h"

#include <stdbool.h>

// A summary leaves out what is beyond these.
enum { SUMMARY_CALLS = 8, SUMMARY_LOCKS = 32, SUMMARY_REQUESTS = 256 };

struct summary_call {
  struct event_begin begin;
  uint32_t timed_depth;
  bool has_released;
  uint64_t condition;
  bool is_collective;
  struct event_mpi_collective collective;
  // Of a blocking call; a request number of 0 stands for none.
  struct event_mpi_send send;
  struct event_mpi_post post;
};

struct summary_lock {
  uint64_t site;
  uint64_t call;
  uint64_t object;
};

// Zeroed at a thread's start.
struct summary {
  uint32_t call_count;
  uint32_t lock_count;
  struct summary_call calls[SUMMARY_CALLS];
  struct summary_lock locks[SUMMARY_LOCKS];
};

struct thread;

// Follows an event that the thread has logged.
void summary_note(struct thread *self, enum event_kind kind, const void *fields);
// Begins the thread's empty frame, with the time of the event that is to follow.
void summary_write(struct thread *self, uint64_t time);

#endif
