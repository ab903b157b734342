// A call that has begun, and the account of what it waits for.
#ifndef PARTRACE_ANALYSIS_OPEN_CALL_H
#define PARTRACE_ANALYSIS_OPEN_CALL_H

#include "viewer-export/trace/cursor.h"

#include <inttypes.h>

enum { OPEN_CALL_REQUESTS = 2 }; // of MPI_Sendrecv

struct open_call {
  const struct trace_thread *thread;
  const struct trace_call *function;
  const struct trace_site *site;
  uint64_t object;
  uint64_t argument;
  // Filled in from the call's events.
  uint64_t condition;
  uint64_t requests[OPEN_CALL_REQUESTS]; // 0 for none
  uint64_t communicator;
  uint64_t collective; // counts the rank's collectives on that communicator from 1; 0 for none
  bool has_released;
};

enum { BLOCKER_ANY_THREAD = -1 };

// Somebody who must act before a call can return.
struct blocker {
  uint32_t rank;
  int64_t thread;
};

struct account {
  GString *text;    // like "receive from rank 3, tag 7"; it may quote the program's file names
  GArray *blockers; // of struct blocker
  bool names_ranks; // threads are written RANK.THREAD
};

enum { ACCOUNT_SHOWN_ITEMS = 4 };

static inline void account_add_blocker(struct account *account, uint32_t rank, int64_t thread) {
  g_array_append_vals(account->blockers, &(struct blocker){rank, thread}, 1);
}

// Names a thread of the call's own process, as a blocker too.
static inline void account_add_thread(struct account *account, const struct open_call *call, const char *lead,
                                      uint64_t thread) {
  uint32_t rank = call->thread->process->rank;
  g_string_append_printf(account->text, "%sthread ", lead);
  if (account->names_ranks)
    g_string_append_printf(account->text, "%u.", rank);
  g_string_append_printf(account->text, "%" PRIu64, thread);
  account_add_blocker(account, rank, (int64_t)thread);
}

// Ends a list of `count` items, of which the first few were shown.
static inline void account_end_list(struct account *account, guint count) {
  if (count > ACCOUNT_SHOWN_ITEMS)
    g_string_append_printf(account->text, "; and %u more", count - ACCOUNT_SHOWN_ITEMS);
}

#endif
