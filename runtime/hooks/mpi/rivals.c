#include "runtime/hooks/mpi/rivals.h"

struct address rivals_narrow(const struct communicator *communicator, struct address from) {
  int count = communicator->peer_count;
  // Another thread could take the message first. A probe with wrong arguments would get the blame for them.
  if (from.peer != MPI_ANY_SOURCE || library.multiple || !communicator->id || count <= 0 ||
      (from.tag < 0 && from.tag != MPI_ANY_TAG))
    return from;
  chaos_await_rivals();
  int has_arrived = false;
  // A probe takes in new messages only if it finds none.
  PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, library.silent, &has_arrived, MPI_STATUS_IGNORE);
  uint32_t rivals = 0;
  for (int source = 0; source < count; source++) {
    PMPI_Iprobe(source, from.tag, from.comm, &has_arrived, MPI_STATUS_IGNORE);
    if (has_arrived && chaos_pick(++rivals) == 0)
      from.peer = source;
  }
  return from;
}
