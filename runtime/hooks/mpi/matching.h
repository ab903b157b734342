// Receives whose outcome the log does not hold yet: pending wildcards, and those being cancelled.
//
// A program may never complete such a receive, because it frees it or crashes first. Yet its match decides
// what later receives get. So when a message turns up that an earlier, undecided receive could have taken,
// that receive must have matched another, and the recording logs which as `mpi_match`.
//
// In replay the undecided receives are those for which that did not work out; they stay wildcards.
#ifndef PARTRACE_HOOKS_MPI_MATCHING_H
#define PARTRACE_HOOKS_MPI_MATCHING_H

#include "runtime/hooks/mpi/operation.h"

// A message that a receive or a probe has found.
struct match {
  const struct communicator *communicator;
  uint64_t number; // the receive's; UINT64_MAX for a probe
  const MPI_Status *status;
};

// Holding the turn, once the receive's `request` is set.
void matching_posted(struct operation *receive);

// Under library_lock: its request is complete, and its outcome is about to be logged.
void matching_completed(struct operation *operation);
// Under library_lock: the program cancels an active receive, so it counts as undecided.
void matching_watch(struct operation *receive);
// Under library_lock: the program frees the operation's request. True if the operation and what it posted
// now belong to this module.
bool matching_adopt(struct operation *operation);

// Logs what `match`, which may be null, implies, and the outcomes of watched receives. Replay waits for
// the freed ones among them.
void matching_settle(struct hook *hook, const struct match *match);
// Before a blocking wait for `operation`. Under MPI_THREAD_MULTIPLE, waits in such a way that other threads
// can still settle it, and then marks it busy. True if it did wait.
bool matching_await(struct hook *hook, struct operation *operation);

// Replay only: warns if an undecided receive could take the message that is expected from `from`.
void matching_check(const struct communicator *communicator, struct address from);

#endif
