// Windows of one-sided communication. Each has a hidden twin with a few counters for every rank, from which
// the recording takes tickets and on which replay waits for them.
#ifndef PARTRACE_HOOKS_MPI_WINDOW_H
#define PARTRACE_HOOKS_MPI_WINDOW_H

#include "runtime/hooks/mpi/communicator.h"

// This process's passive epoch at a target.
enum epoch { EPOCH_NONE, EPOCH_SHARED, EPOCH_EXCLUSIVE };

enum counter {
  COUNTER_LOCKS,   // granted so far: exclusive ones in the high half, shared ones in the low half
  COUNTER_TICKETS, // accesses that have queued
  COUNTER_SERVED,  // accesses that are complete
  COUNTER_COUNT
};

struct window {
  struct handle_entry entry;
  MPI_Win counters;
  _Atomic uint64_t *mapped; // the counters of all ranks in turn, or null unless they share memory
  // Null and 0 if the creation was not recorded.
  struct communicator *communicator;
  uint64_t id;
  bool accumulates_at_once; // also between fences
  _Atomic uint8_t *epochs;  // by target
};

// Null unless the window's creation was recorded and `target` is one of its ranks.
struct window *window_find(MPI_Win handle, int target);

// Returns the counter's earlier value.
uint64_t window_add(const struct window *window, int target, enum counter counter, uint64_t amount);
// Ignores the counter's lowest `shift` bits.
void window_await(const struct window *window, int target, enum counter counter, uint64_t value, int shift);
// Returns the recorded one.
uint64_t window_log_ticket(struct hook *hook, uint64_t ticket);

// Accesses that other origins may race with go between these two, and must be complete before the second.
void window_take_turn(struct hook *hook, struct window *window, int target);
void window_pass_turn(struct window *window, int target);

#endif
