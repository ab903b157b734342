// `replay --functions GLOB -o NEW`: the ranks note more calls, and those make a new trace with the old
// events.
#ifndef PARTRACE_DRIVER_REPLAY_REFINEMENT_H
#define PARTRACE_DRIVER_REPLAY_REFINEMENT_H

#include "driver/partrace/replay/session.h"

struct refinement {
  const char *globs;
  const char *output;
  const char *draft; // private
};

// These exit on failure. The first comes before the ranks start, the second once they have reached the end.
void refinement_request(struct refinement *refinement, const struct session *session);
void refinement_write(const struct refinement *refinement, const struct session *session);

#endif
