// One reading of a process's synchronisation. It checks the order of locks and MPI's thread level, and leaves
// what the search for hangs needs to know.
#ifndef PARTRACE_CHECKS_THREADS_H
#define PARTRACE_CHECKS_THREADS_H

#include "viewer-export/checks/holds.h"

// A thread at the end of its log.
struct thread_end {
  GArray *holds;         // of struct hold
  struct seen_call call; // the one that it is in; its function is null if there is none
  bool has_ended;
  bool may_be_woken; // its condition, semaphore or barrier has let it go, or is open to other processes
};

struct process_end {
  GHashTable *threads;     // struct trace_thread -> struct thread_end
  bool has_hidden_threads; // a forked child, or a thread that has logged nothing yet, may still act
};

// Null on failure.
struct process_end *threads_check(const struct trace_process *process, struct findings *findings,
                                  GError **error);
void threads_free(struct process_end *end);

// Whether the call returns by itself if what it waits for does not come.
bool threads_gives_up(const struct trace_call *function);
// Whether it returns only when another thread wakes it.
bool threads_awaits_futex(const struct seen_call *call);

#endif
