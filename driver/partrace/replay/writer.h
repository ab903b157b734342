// Who last wrote some memory. A second replay runs to the state of the debugged one, and watches it.
#ifndef PARTRACE_DRIVER_REPLAY_WRITER_H
#define PARTRACE_DRIVER_REPLAY_WRITER_H

#include "driver/partrace/replay/debugger.h"

struct writer_lane {
  uint64_t position;
  bool may_be_beyond; // its thread is in compiled code, which keeps the tick in a register
};

// `lanes` has a `struct writer_lane` for each lane of the debugged rank in `run`. Prints the answer.
void writer_print(const struct debugger *debugger, const struct session *run,
                  const struct session_watch *watch, const GArray *lanes);

#endif
