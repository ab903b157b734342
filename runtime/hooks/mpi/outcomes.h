// Replay only: looks ahead in the log for what a receive matched. Any thread may have logged that, at any
// later time, or none.
#ifndef PARTRACE_HOOKS_MPI_OUTCOMES_H
#define PARTRACE_HOOKS_MPI_OUTCOMES_H

#include <stdint.h>

struct outcome {
  uint64_t request;
  int source; // its rank in the communicator; negative if the receive was cancelled
  int tag;
};

// Null if the recording never learnt it. Requests must come in ascending order, from one thread at a time.
const struct outcome *outcomes_find(uint64_t request);

#endif
