// Collective operations. They repeat by themselves, so they are only logged, and their data compared.
// An argument that MPI ignores on a rank may be garbage there, so it is not looked at.
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/matching.h"

// One block for each peer, of `count` elements unless there are `counts`.
struct blocks {
  const void *buffer;
  MPI_Datatype type;
  int count;
  const int *counts;
  const int *offsets;
  const MPI_Datatype *types; // then the offsets are in bytes, and these:
  const void *byte_offsets;
  bool has_long_offsets;
};

// What a rank sends or receives.
struct share {
  uint64_t bytes;
  struct payload sample; // all of it, or its first block
  struct blocks blocks;  // if they differ in size
  int block_count;
};

struct collective {
  struct hook hook;
  bool is_hooked;
  MPI_Comm comm;
  struct communicator *communicator;
  int peers;
  int root;
  // With a root, what this rank is. In an intercommunicator it is at most one of the two.
  bool is_root;
  bool is_leaf;
  struct share sent;
  struct share received;
  bool reduces;
  bool keeps_own_share; // it receives nothing but that
};

#define EVEN(side) ((struct blocks){side, side##_type, .count = side##_count})
#define VARIED(side) ((struct blocks){side, side##_type, .counts = side##_counts, .offsets = side##_offsets})
#define TYPED(side)                                                                                          \
  ((struct blocks){side, .counts = side##_counts, .types = side##_types, .byte_offsets = side##_offsets,     \
                   .has_long_offsets = sizeof *side##_offsets == sizeof(MPI_Aint)})

static struct share share_of(struct payload payload) {
  return (struct share){.bytes = payload.bytes, .sample = payload};
}

static struct share block(struct blocks blocks, int index) {
  if (blocks.counts)
    return share_of(blocks.offsets
                        ? payload_at(blocks.buffer, blocks.offsets[index], blocks.counts[index], blocks.type)
                        : (struct payload){0});
  return share_of(payload_at(blocks.buffer, (int64_t)index * blocks.count, blocks.count, blocks.type));
}

static struct share first_blocks(struct blocks blocks, int count) {
  if (!blocks.counts)
    return share_of(payload_of(blocks.buffer, (int64_t)count * blocks.count, blocks.type));
  struct share share = {.blocks = blocks, .block_count = count};
  uint64_t size = payload_type_size(blocks.type);
  for (int i = 0; i < count; i++) {
    if (blocks.counts[i] <= 0)
      continue;
    if (!share.bytes)
      share.sample = block(blocks, i).sample;
    share.bytes += blocks.counts[i] * (blocks.types ? payload_type_size(blocks.types[i]) : size);
  }
  return share;
}

static void set_root(struct collective *c, int root) {
  const struct communicator *communicator = c->communicator;
  c->is_root = root == (communicator->is_inter ? MPI_ROOT : communicator->rank);
  c->is_leaf = root >= 0 && root < c->peers;
  if (c->is_root)
    PMPI_Comm_rank(MPI_COMM_WORLD, &c->root);
  else
    c->root = communicator_world_rank(communicator, root);
}

static void broadcast(struct collective *c, struct blocks data, int root) {
  set_root(c, root);
  if (c->is_root)
    c->sent = block(data, 0);
  else if (c->is_leaf)
    c->received = block(data, 0);
}

static void gather_all(struct collective *c, struct blocks out, struct blocks in) {
  c->sent = out.buffer == MPI_IN_PLACE ? block(in, c->communicator->rank) : block(out, 0);
  c->received = first_blocks(in, c->peers);
}

static void gather(struct collective *c, struct blocks out, struct blocks in, int root) {
  set_root(c, root);
  if (c->is_leaf)
    c->sent = c->is_root && out.buffer == MPI_IN_PLACE ? block(in, root) : block(out, 0);
  if (c->is_root)
    c->received = first_blocks(in, c->peers);
}

static void scatter(struct collective *c, struct blocks out, struct blocks in, int root) {
  gather(c, in, out, root);
  struct share sent = c->received;
  c->received = c->sent;
  c->sent = sent;
  c->keeps_own_share = in.buffer == MPI_IN_PLACE;
}

static void all_to_all(struct collective *c, struct blocks out, struct blocks in) {
  c->received = first_blocks(in, c->peers);
  c->sent = out.buffer == MPI_IN_PLACE ? c->received : first_blocks(out, c->peers);
}

static void reduce_some(struct collective *c, const void *out, int64_t out_count, void *in, int in_count,
                        MPI_Datatype type) {
  c->sent = share_of(payload_of(out == MPI_IN_PLACE ? in : out, out_count, type));
  c->received = share_of(payload_of(in, in_count, type));
  c->reduces = true;
}

static void reduce(struct collective *c, const void *out, void *in, int count, MPI_Datatype type, int root) {
  set_root(c, root);
  reduce_some(c, out, c->is_leaf ? count : 0, in, c->is_root ? count : 0, type);
}

static void reduce_scatter(struct collective *c, const void *out, void *in, const int *counts,
                           MPI_Datatype type) {
  int64_t total = 0;
  for (int i = 0; counts && i < c->communicator->size; i++)
    total += counts[i];
  reduce_some(c, out, total, in, counts ? counts[c->communicator->rank] : 0, type);
}

static void neighbours(struct collective *c, struct blocks out, struct blocks in, bool is_gather) {
  int topology = MPI_UNDEFINED;
  int sources = 0;
  int targets = 0;
  int weighted;
  if (!c->communicator->is_inter)
    PMPI_Topo_test(c->comm, &topology);
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(c->comm, &sources);
    targets = sources *= 2;
  } else if (topology == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(c->comm, c->communicator->rank, &sources);
    targets = sources;
  } else if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(c->comm, &sources, &targets, &weighted);
  }
  c->sent = first_blocks(out, is_gather ? targets > 0 : targets);
  c->received = first_blocks(in, sources);
  // At the edge of a grid, a block may be for MPI_PROC_NULL, and then need not exist.
  if (!is_gather)
    c->sent.sample = (struct payload){0};
}

static bool enter(struct collective *c, enum call_id call, MPI_Comm comm) {
  *c = (struct collective){.comm = comm, .root = PEER_NONE};
  c->is_hooked = library_begin(&c->hook, call, 0);
  // What a callback receives must be stored too.
  if (!c->is_hooked && !capture_current)
    return false;
  c->communicator = communicator_acquire(comm);
  c->peers = c->communicator->peer_count;
  return true;
}

static void announce(struct collective *c) {
  uint32_t digest = payload_digest(&c->sent.sample);
  struct event_mpi_collective event = {.communicator = c->communicator->id,
                                       .root = c->root,
                                       .sent_bytes = c->sent.bytes,
                                       .received_bytes = c->received.bytes,
                                       .digest = digest};
  hook_detail(&c->hook, EVENT_mpi_collective, &event);
  if (event.communicator != c->communicator->id || event.root != c->root ||
      event.sent_bytes != c->sent.bytes || event.received_bytes != c->received.bytes)
    hook_diverge(&c->hook, "the recorded communicator, root and sizes", "others", UNRECORDED_ARGUMENTS);
  payload_compare(&c->hook, &c->sent.sample, digest, event.digest);
}

static void capture_share(const struct share *share) {
  const struct blocks *blocks = &share->blocks;
  struct layout *layout =
      &capture_delivery(share->block_count ? blocks->buffer : share->sample.buffer)->layout;
  if (!share->block_count)
    layout_add(layout, 0, share->sample.count, share->sample.type);
  for (int i = 0; i < share->block_count; i++) {
    if (blocks->types)
      layout_add(layout,
                 blocks->has_long_offsets ? ((const MPI_Aint *)blocks->byte_offsets)[i]
                                          : ((const int *)blocks->byte_offsets)[i],
                 blocks->counts[i], blocks->types[i]);
    else
      layout_add(layout, blocks->offsets[i] * layout_extent(blocks->type), blocks->counts[i], blocks->type);
  }
}

// `request` is null for a blocking call.
static int finish(struct collective *c, int result, MPI_Request *request) {
  communicator_release(c->communicator);
  if (capture_current && result == MPI_SUCCESS && !c->keeps_own_share)
    capture_share(&c->received);
  if (!c->is_hooked)
    return result;
  if (result == MPI_SUCCESS && c->reduces && c->received.bytes) {
    if (request)
      operation_track_result(&c->received.sample, request);
    else
      payload_log_result(&c->hook, &c->received.sample);
  }
  matching_settle(&c->hook, NULL);
  return library_end(&c->hook, result);
}

#define WRAP(name, parameters, arguments, description, request)                                              \
  int body_##name parameters {                                                                               \
    struct collective collective;                                                                            \
    struct collective *c = &collective;                                                                      \
    if (!enter(c, CALL_##name, comm))                                                                        \
      return P##name arguments;                                                                              \
    if (c->communicator->id)                                                                                 \
      description;                                                                                           \
    if (c->is_hooked)                                                                                        \
      announce(c);                                                                                           \
    return finish(c, P##name arguments, request);                                                            \
  }

#define COLLECTIVE(blocking, immediate, parameters, arguments, description)                                  \
  WRAP(blocking, (UNWRAP parameters, MPI_Comm comm), (UNWRAP arguments, comm), description, NULL)            \
  WRAP(immediate, (UNWRAP parameters, MPI_Comm comm, MPI_Request * request),                                 \
       (UNWRAP arguments, comm, request), description, request)

// clang-format off
// The parameters and arguments that go with EVEN, VARIED and TYPED.
#define EVEN_P(side) *side, int side##_count, MPI_Datatype side##_type
#define EVEN_A(side) side, side##_count, side##_type
#define VARIED_P(side) *side, const int side##_counts[], const int side##_offsets[], MPI_Datatype side##_type
#define VARIED_A(side) side, side##_counts, side##_offsets, side##_type
#define TYPED_P(side, offset) *side, const int side##_counts[], const offset side##_offsets[], const MPI_Datatype side##_types[]
#define TYPED_A(side) side, side##_counts, side##_offsets, side##_types

#define ROOTED(blocking, immediate, OUT, IN, shape)                                                          \
  COLLECTIVE(blocking, immediate, (const void OUT##_P(out), void IN##_P(in), int root),                      \
             (OUT##_A(out), IN##_A(in), root), shape(c, OUT(out), IN(in), root))
#define MUTUAL(blocking, immediate, OUT, IN, description)                                                    \
  COLLECTIVE(blocking, immediate, (const void OUT##_P(out), void IN##_P(in)), (OUT##_A(out), IN##_A(in)),    \
             description)
#define REDUCTION(blocking, immediate, out_count, in_count)                                                  \
  COLLECTIVE(blocking, immediate, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op),      \
             (out, in, count, type, op), reduce_some(c, out, out_count, in, in_count, type))

WRAP(MPI_Barrier, (MPI_Comm comm), (comm), (void)0, NULL)
WRAP(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), (void)0, request)
COLLECTIVE(MPI_Bcast, MPI_Ibcast, (void EVEN_P(data), int root), (EVEN_A(data), root), broadcast(c, EVEN(data), root))

ROOTED(MPI_Gather, MPI_Igather, EVEN, EVEN, gather)
ROOTED(MPI_Gatherv, MPI_Igatherv, EVEN, VARIED, gather)
ROOTED(MPI_Scatter, MPI_Iscatter, EVEN, EVEN, scatter)
ROOTED(MPI_Scatterv, MPI_Iscatterv, VARIED, EVEN, scatter)

MUTUAL(MPI_Allgather, MPI_Iallgather, EVEN, EVEN, gather_all(c, EVEN(out), EVEN(in)))
MUTUAL(MPI_Allgatherv, MPI_Iallgatherv, EVEN, VARIED, gather_all(c, EVEN(out), VARIED(in)))
MUTUAL(MPI_Alltoall, MPI_Ialltoall, EVEN, EVEN, all_to_all(c, EVEN(out), EVEN(in)))
MUTUAL(MPI_Alltoallv, MPI_Ialltoallv, VARIED, VARIED, all_to_all(c, VARIED(out), VARIED(in)))
COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, (const void TYPED_P(out, int), void TYPED_P(in, int)),
           (TYPED_A(out), TYPED_A(in)), all_to_all(c, TYPED(out), TYPED(in)))

MUTUAL(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, EVEN, EVEN, neighbours(c, EVEN(out), EVEN(in), true))
MUTUAL(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, EVEN, VARIED, neighbours(c, EVEN(out), VARIED(in), true))
MUTUAL(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, EVEN, EVEN, neighbours(c, EVEN(out), EVEN(in), false))
MUTUAL(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, VARIED, VARIED, neighbours(c, VARIED(out), VARIED(in), false))
COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw,
           (const void TYPED_P(out, MPI_Aint), void TYPED_P(in, MPI_Aint)), (TYPED_A(out), TYPED_A(in)),
           neighbours(c, TYPED(out), TYPED(in), false))

REDUCTION(MPI_Allreduce, MPI_Iallreduce, count, count)
REDUCTION(MPI_Scan, MPI_Iscan, count, count)
REDUCTION(MPI_Exscan, MPI_Iexscan, count, c->communicator->rank ? count : 0)
REDUCTION(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, (int64_t)count * c->communicator->size, count)
COLLECTIVE(MPI_Reduce, MPI_Ireduce, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, int root),
           (out, in, count, type, op, root), reduce(c, out, in, count, type, root))
COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter,
           (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op),
           (out, in, counts, type, op), reduce_scatter(c, out, in, counts, type))
// clang-format on
