// Goes through the steps of all ranks in an order that lets no call return before what it needs has begun.
#ifndef PARTRACE_CHECKS_WALK_H
#define PARTRACE_CHECKS_WALK_H

#include "viewer-export/checks/history.h"

// Why a call cannot return yet.
struct obstacle {
  const struct request *request;  // that it completes
  const struct mpi_call *awaited; // null if there is no obstacle
};

struct walk {
  const struct history *history;
  void *context;
  // For one of the requests that a call completes: a call that must begin first and has not; else null.
  const struct mpi_call *(*find_awaited)(struct walk *walk, const struct request *request);
  // Each of these may be null.
  void (*pass)(struct walk *walk, const struct mpi_call *call, uint32_t step);
  // Ranks wait for each other. Returns the place in the cycle of the obstacle to ignore; by default the
  // first.
  guint (*break_cycle)(struct walk *walk, const GArray *obstacles);
  struct walker *walkers; // private
};

void walk_run(struct walk *walk);
// Null if the call has begun.
const struct mpi_call *walk_await(const struct walk *walk, const struct mpi_call *call);
// The same for all who attend the meeting.
const struct mpi_call *walk_await_all(const struct walk *walk, struct meeting *meeting);

#endif
