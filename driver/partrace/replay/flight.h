// One run of a replay that takes orders, in a child of the viewer.
#ifndef PARTRACE_DRIVER_REPLAY_FLIGHT_H
#define PARTRACE_DRIVER_REPLAY_FLIGHT_H

#include "driver/partrace/replay/halt.h"
#include "viewer-export/viewer/viewer.h"

struct flight_order {
  enum viewer_order order;
  struct event_name event;
  uint64_t number; // rises
};

// Shared with the viewer, which only reads it.
struct flight_board {
  _Atomic uint64_t taken; // the number of the last order
  _Atomic bool is_paused;
  _Atomic bool is_debugged; // and so takes no orders
  _Atomic bool has_ended_well;
  struct viewer_replay_thread threads[];
};

struct flight_plan {
  struct session_request request;
  bool is_forced;
  struct flight_board *board;
  int orders; // gives further struct flight_order, and does not block
  struct flight_order first;
};

// Returns when the replay has ended, or has to start anew for an order, which it then leaves untaken.
void flight_run(const struct flight_plan *plan);

#endif
