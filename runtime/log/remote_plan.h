// The file that tells a rank, in a replay that looks for races, when other ranks' one-sided calls may use its
// windows. It is part of the session of log/session.h, and as fixed.
#ifndef PARTRACE_LOG_REMOTE_PLAN_H
#define PARTRACE_LOG_REMOTE_PLAN_H

#include <stdint.h>

#define SESSION_REMOTE_PLAN_FILE "rank-%u.remote"

// The start or the end of a loan. Both give the same bytes and the same access.
struct remote_step {
  uint64_t event; // the `begin` of the MPI call on whose return the step is due
  uint64_t window;
  uint64_t offset; // from the window's base, which is 0 if it is dynamic
  uint64_t size;
  uint32_t access; // its number
  uint8_t starts;
  uint8_t is_write;
  uint32_t epoch; // the rank fills this in at a start; a race names the loan by it
};

struct remote_plan {
  uint64_t count;
  uint32_t thread;            // the only one that calls MPI
  struct remote_step steps[]; // by event, and ends before starts
};

#endif
