// Follows the locks, MPI requests and collectives of a job, to say what an open call is waiting for.
#ifndef PARTRACE_ANALYSIS_WAITS_H
#define PARTRACE_ANALYSIS_WAITS_H

#include "viewer-export/trace/cursor.h"

enum { WAITS_OWN_REQUESTS = 2 }; // of MPI_Sendrecv

// A call that has begun.
struct waits_call {
  const struct trace_thread *thread;
  const struct trace_call *function;
  const struct trace_site *site;
  uint64_t object;
  uint64_t argument;
  // Filled in from the call's events.
  uint64_t condition;
  uint64_t requests[WAITS_OWN_REQUESTS]; // 0 for none
  uint64_t communicator;
  uint64_t collective; // counts the rank's collectives on that communicator from 1; 0 for none
  bool has_released;
};

struct waits;

struct waits *waits_new(const struct trace *trace);
void waits_free(struct waits *waits);

// These must come in order of time within each process.
void waits_begin(struct waits *waits, struct waits_call *call);
void waits_add_detail(struct waits *waits, struct waits_call *call, const struct trace_event *event);
void waits_end(struct waits *waits, const struct waits_call *call, int64_t result);

// Events of the thread are lost, so what it held and posted before is unknown.
void waits_forget_thread(struct waits *waits, const struct trace_thread *thread);

// After all events. Like "receive from rank 3, tag 7"; empty if the trace does not say. It may quote the
// program's file names. The caller frees it with g_free.
char *waits_explain(const struct waits *waits, const struct waits_call *call);

#endif
