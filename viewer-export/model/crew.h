// The worker processes that share a reading: forks of this one, or the ranks of `mpirun partrace`.
// Worker 0 is the leader, and helpers talk only to it.
#ifndef PARTRACE_MODEL_CREW_H
#define PARTRACE_MODEL_CREW_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// If set, the number of workers on this machine. mpirun's ranks then do not work together.
#define CREW_SIZE_VARIABLE "PARTRACE_JOBS"

struct crew {
  uint32_t size;
  uint32_t self;
  bool is_mpi;
  int *sockets; // by worker
  GPid *helpers;
};

// Whether mpirun started this process as other than rank 0. A command that can share its work keeps such a
// process from printing and from making files, and lets it run up to the shared reading, where it exits.
bool crew_is_mpi_helper(void);
// Under mpirun, gives the next shared reading to its ranks. All of them must call this. It loads libmpi.
bool crew_enlist_mpi(GError **error);

// Returns in every worker. `useful` limits the forks; if they fail, the crew is smaller.
struct crew crew_start(uint32_t most, uint32_t useful);
// Does not return in a helper.
void crew_finish(struct crew *crew);

// These wait, and return false if the other side is gone. Receiving replaces what `bytes` holds.
bool crew_send(const struct crew *crew, uint32_t worker, const void *data, size_t size);
bool crew_receive(const struct crew *crew, uint32_t worker, GByteArray *bytes);

#endif
