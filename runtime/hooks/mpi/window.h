// Windows of one-sided communication. Each has a hidden twin with a few counters for every rank, from which
// the recording takes tickets and on which replay waits for them.
#ifndef PARTRACE_HOOKS_MPI_WINDOW_H
#define PARTRACE_HOOKS_MPI_WINDOW_H

#include "runtime/hooks/mpi/communicator.h"

// This process's passive epoch at a target.
enum epoch { EPOCH_NONE, EPOCH_SHARED, EPOCH_EXCLUSIVE };

struct window {
  struct handle_entry entry;
  MPI_Win counters;
  // Null and 0 if the creation was not recorded.
  struct communicator *communicator;
  uint64_t id;
  _Atomic uint8_t *epochs; // by target
};

// Null unless the window's creation was recorded and `target` is one of its ranks.
struct window *window_find(MPI_Win handle, int target);

// Accesses that other origins may race with go between these two, and must be complete before the second.
void window_take_turn(struct hook *hook, struct window *window, int target);
void window_pass_turn(struct window *window, int target);

#endif
