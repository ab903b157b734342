// What the wrappers know of each communicator: an id that all members agree on, and their world ranks.
#ifndef PARTRACE_HOOKS_MPI_COMMUNICATOR_H
#define PARTRACE_HOOKS_MPI_COMMUNICATOR_H

#include "runtime/hooks/mpi/handles.h"
#include "runtime/hooks/mpi/library.h"

// In events, in place of a rank or tag.
enum { PEER_NONE = -1, PEER_UNKNOWN = -2, TAG_ANY = -1 };

struct communicator {
  struct handle_entry entry;
  uint64_t id; // 0 if the handle is invalid, or its creation was not seen; then the counts are 0 too
  int rank;
  int size;
  bool is_inter;
  int peer_count;
  int *peers; // the world ranks of those that messages go to: the remote group, if there is one
  // Private.
  atomic_uint references;
  uint64_t births;
  struct namesakes *namesakes;
};

// Never null, and calls no MPI function, so any value will do. Valid until released, even if it is freed.
struct communicator *communicator_acquire(MPI_Comm comm);
// Another reference to one that is acquired.
struct communicator *communicator_share(struct communicator *communicator);
void communicator_release(struct communicator *communicator);

// PEER_UNKNOWN if `peer` is out of range.
int communicator_world_rank(const struct communicator *communicator, int peer);

// The world ranks of a valid group, for the caller to free.
int *communicator_translate(MPI_Group group, int *count);

// Counts a call that all members make to derive something from it, and gives that call an id.
uint64_t communicator_next_birth(struct communicator *parent);

// These log the new communicator, which may be MPI_COMM_NULL.
void communicator_add_predefined(struct hook *hook);
// All of `parent` took part. `model` has the same groups as `comm`, which may not be usable yet.
void communicator_add_child(struct hook *hook, MPI_Comm parent, MPI_Comm comm, MPI_Comm model);
// Only the new communicator's members took part, and agreed on `tag`.
void communicator_add_tagged(struct hook *hook, MPI_Comm parent, MPI_Comm comm, int tag);

// Before the handle is freed.
void communicator_remove(MPI_Comm comm);

#endif
