// What each event of a trace needs to have happened in other threads: its edges, its thread's creation,
// the send of a message, and the arrival of others at a collective operation.
#ifndef PARTRACE_DRIVER_REPLAY_CAUSES_H
#define PARTRACE_DRIVER_REPLAY_CAUSES_H

#include "viewer-export/trace/cursor.h"

#define CAUSES_NO_TICK UINT64_MAX
enum { CAUSES_ALL_RANKS = -1 };

// A lane has come this far.
struct milestone {
  uint32_t rank;
  uint32_t lane;
  uint64_t position;
  uint64_t time;
};

// An event, and the position that its lane leaves behind by passing it.
struct effect {
  const struct trace_thread *thread;
  uint64_t index;
  uint64_t tick;
  uint64_t time;
};

struct cause {
  struct effect effect;
  struct milestone milestone;
  GArray *meeting;   // of struct milestone: the arrivals at a collective call, which replace `milestone`
  int32_t only_rank; // of the meeting, or CAUSES_ALL_RANKS
  bool is_weak;      // MPI may wait for it, or may not
};

// An array of `struct cause` for each lane, in rising order of tick.
struct causes;

struct causes *causes_find(const struct trace *trace);
// Null if there are none.
const GArray *causes_of_lane(const struct causes *causes, uint32_t rank, uint32_t lane);
void causes_add(struct causes *causes, struct cause cause);

// The event's tick, or CAUSES_NO_TICK.
uint64_t causes_tick_of(const struct trace_event *event);
// The position of the event's lane once it is replayed, given that after the event before.
uint64_t causes_position_after(const struct trace_event *event, uint64_t before);

#endif
