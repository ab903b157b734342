// The calls that create and free communicators.
#include "runtime/hooks/mpi/topology.h"

#define CONSTRUCTOR(name, parameters, arguments, add)                                                        \
  int body_##name(UNWRAP parameters, MPI_Comm *child) {                                                      \
    struct hook hook;                                                                                        \
    if (!library_begin(&hook, CALL_##name, 0))                                                               \
      return P##name(UNWRAP arguments, child);                                                               \
    int result = P##name(UNWRAP arguments, child);                                                           \
    if (result == MPI_SUCCESS)                                                                               \
      add;                                                                                                   \
    return library_end(&hook, result);                                                                       \
  }

#define DERIVED(name, parameters, arguments)                                                                 \
  CONSTRUCTOR(name, (MPI_Comm parent, UNWRAP parameters), (parent, UNWRAP arguments),                        \
              communicator_add_child(&hook, parent, *child, *child))

#define SHAPED(name, parameters, arguments)                                                                  \
  CONSTRUCTOR(name, (MPI_Comm parent, UNWRAP parameters), (parent, UNWRAP arguments),                        \
              (communicator_add_child(&hook, parent, *child, *child), topology_log(&hook, *child)))

// clang-format off
DERIVED(MPI_Comm_dup_with_info, (MPI_Info info), (info))
DERIVED(MPI_Comm_create, (MPI_Group group), (group))
DERIVED(MPI_Comm_split, (int color, int key), (color, key))
SHAPED(MPI_Cart_create, (int count, const int sizes[], const int periods[], int reorder),
       (count, sizes, periods, reorder))
DERIVED(MPI_Cart_sub, (const int remaining[]), (remaining))
SHAPED(MPI_Graph_create, (int count, const int index[], const int edges[], int reorder),
       (count, index, edges, reorder))
SHAPED(MPI_Dist_graph_create,
       (int count, const int nodes[], const int degrees[], const int targets[], const int weights[],
        MPI_Info info, int reorder),
       (count, nodes, degrees, targets, weights, info, reorder))
SHAPED(MPI_Dist_graph_create_adjacent,
       (int in_degree, const int sources[], const int source_weights[], int out_degree, const int targets[],
        const int target_weights[], MPI_Info info, int reorder),
       (in_degree, sources, source_weights, out_degree, targets, target_weights, info, reorder))
DERIVED(MPI_Intercomm_merge, (int high), (high))

CONSTRUCTOR(MPI_Comm_dup, (MPI_Comm parent), (parent), communicator_add_child(&hook, parent, *child, parent))
CONSTRUCTOR(MPI_Comm_create_group, (MPI_Comm parent, MPI_Group group, int tag), (parent, group, tag),
            communicator_add_tagged(&hook, parent, *child, tag))
// The world is the only ancestor that both groups are sure to share. Only the leaders need agree on the tag,
// but nothing else tells apart the calls that threads make at the same time.
CONSTRUCTOR(MPI_Intercomm_create, (MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag),
            (local, leader, bridge, remote_leader, tag),
            communicator_add_tagged(&hook, MPI_COMM_WORLD, *child, library.multiple ? tag : 0))
// clang-format on

// Replay may place the ranks on hosts in another way, so it splits them into the recorded groups.
static int split_as_recorded(struct hook *hook, MPI_Comm parent, int key, MPI_Comm *child) {
  const struct event_mpi_communicator *group = library_peek(hook, EVENT_mpi_communicator);
  return PMPI_Comm_split(parent, group ? (int)group->members.items[0] : MPI_UNDEFINED, key, child);
}

int body_MPI_Comm_split_type(MPI_Comm parent, int type, int key, MPI_Info info, MPI_Comm *child) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Comm_split_type, 0))
    return PMPI_Comm_split_type(parent, type, key, info, child);
  struct communicator *known = communicator_acquire(parent);
  bool is_valid =
      known->id && child && info && (type == MPI_UNDEFINED || (type >= 0 && type <= OMPI_COMM_TYPE_CLUSTER));
  communicator_release(known);
  int result = is_valid && hook_replaying() ? split_as_recorded(&hook, parent, key, child)
                                            : PMPI_Comm_split_type(parent, type, key, info, child);
  if (result == MPI_SUCCESS && child)
    communicator_add_child(&hook, parent, *child, *child);
  return library_end(&hook, result);
}

// Open MPI gives the handle at once.
int body_MPI_Comm_idup(MPI_Comm parent, MPI_Comm *child, MPI_Request *request) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Comm_idup, 0))
    return PMPI_Comm_idup(parent, child, request);
  int result = PMPI_Comm_idup(parent, child, request);
  if (result == MPI_SUCCESS)
    communicator_add_child(&hook, parent, *child, parent);
  return library_end(&hook, result);
}

// Libraries free their communicators in attribute callbacks, so the table is kept right there too.
static int destroy(enum call_id call, int (*real)(MPI_Comm *), MPI_Comm *comm) {
  struct hook hook;
  bool hooked = library_begin(&hook, call, 0);
  if (comm && library_open_call())
    communicator_remove(*comm);
  int result = real(comm);
  return hooked ? library_end(&hook, result) : result;
}

int body_MPI_Comm_free(MPI_Comm *comm) { return destroy(CALL_MPI_Comm_free, PMPI_Comm_free, comm); }

int body_MPI_Comm_disconnect(MPI_Comm *comm) {
  return destroy(CALL_MPI_Comm_disconnect, PMPI_Comm_disconnect, comm);
}
