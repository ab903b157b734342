// Collectives run and replay on every kind of communicator, with garbage in the arguments that MPI ignores.
// The trace has their sizes, and names each communicator alike on all its members.
// RUN: %mpi-app
// RUN: %replays --records 1 -- %mpirun -n 3 ./app 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// CHECK: polls
// RUN: partrace dump --json replays-1/trace-1 | %python %S/Inputs/events.py | FileCheck %s --check-prefix=LOG
#include "Inputs/test.h"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow requests through macros
#define WILD ((void *)0x10000)

static const int counts[] = {1, 2, 3};
static const int offsets[] = {0, 1, 3};
static const int ones[] = {1, 1, 1};
static const int byte_offsets[] = {0, 4, 8};
static int out[6] = {1, 2, 3, 4, 5, 6};
static int in[9];

static void poll_until_done(MPI_Request *request) {
  for (int done = 0; !done; mix(done))
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

#define BOTH(blocking, immediate, ...)                                                                       \
  do {                                                                                                       \
    MPI_Request request;                                                                                     \
    MPI_##blocking(__VA_ARGS__);                                                                             \
    jitter();                                                                                                \
    MPI_##immediate(__VA_ARGS__, &request);                                                                  \
    poll_until_done(&request);                                                                               \
  } while (0)

// Each line of LOG has a call's root, then the bytes that ranks 0, 1 and 2 send and receive.
static void on_world(MPI_Comm comm) {
  int is_root = rank == 1;
  void *at_root = is_root ? in : WILD;
  MPI_Datatype root_type = is_root ? MPI_INT : WILD;
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
  // LOG: MPI_Bcast 1: 0/8 8/0 0/8
  // LOG-NEXT: MPI_Ibcast 1: 0/8 8/0 0/8
  BOTH(Bcast, Ibcast, out, 2, MPI_INT, 1, comm);
  // LOG: MPI_Gather 1: 8/0 8/24 8/0
  BOTH(Gather, Igather, is_root ? MPI_IN_PLACE : out, 2, MPI_INT, at_root, 2, root_type, 1, comm);
  // LOG: MPI_Gatherv 1: 4/0 8/24 12/0
  BOTH(Gatherv, Igatherv, out, counts[rank], MPI_INT, at_root, is_root ? counts : WILD,
       is_root ? offsets : WILD, root_type, 1, comm);
  // LOG: MPI_Scatter 1: 0/8 24/8 0/8
  BOTH(Scatter, Iscatter, at_root, 2, root_type, is_root ? MPI_IN_PLACE : in, 2, MPI_INT, 1, comm);
  // LOG: MPI_Scatterv 1: 0/4 24/8 0/12
  BOTH(Scatterv, Iscatterv, is_root ? out : WILD, is_root ? counts : WILD, offsets, root_type, in,
       counts[rank], MPI_INT, 1, comm);
  // LOG: MPI_Allgather -1: 4/12 4/12 4/12
  BOTH(Allgather, Iallgather, out, 1, MPI_INT, in, 1, MPI_INT, comm);
  // LOG: MPI_Allgatherv -1: 4/24 8/24 12/24
  BOTH(Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, comm);
  // LOG: MPI_Alltoall -1: 24/24 24/24 24/24
  BOTH(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
  // LOG: MPI_Alltoallv -1: 12/12 12/12 12/12
  BOTH(Alltoallv, Ialltoallv, out, ones, offsets, MPI_INT, in, ones, offsets, MPI_INT, comm);
  // LOG: MPI_Alltoallw -1: 12/12 12/12 12/12
  BOTH(Alltoallw, Ialltoallw, out, ones, byte_offsets, types, in, ones, byte_offsets, types, comm);
  // LOG: MPI_Reduce 1: 8/0 8/8 8/0
  BOTH(Reduce, Ireduce, out, at_root, 2, MPI_INT, MPI_SUM, 1, comm);
  // LOG: MPI_Reduce_scatter -1: 24/4 24/8 24/12
  BOTH(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, comm);
  // LOG: MPI_Reduce_scatter_block -1: 24/8 24/8 24/8
  BOTH(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, comm);
  // LOG: MPI_Scan -1: 4/4 4/4 4/4
  BOTH(Scan, Iscan, out, in, 1, MPI_INT, MPI_SUM, comm);
  // LOG: MPI_Exscan -1: 4/0 4/4 4/4
  BOTH(Exscan, Iexscan, out, in, 1, MPI_INT, MPI_SUM, comm);
  REQUIRE(rank == 0 || in[0] == rank);
}

static void add(void *terms, void *sums, int *count, MPI_Datatype *type) {
  (void)type;
  for (int i = 0; i < *count; i++)
    ((int *)sums)[i] += ((int *)terms)[i];
}

static void on_ring(MPI_Comm ring) {
  MPI_Op op;
  MPI_Op_create(add, 0, &op);
  // LOG: MPI_Allreduce -1: 24/24 24/24 24/24
  BOTH(Allreduce, Iallreduce, out, in, 6, MPI_INT, op, ring);
  REQUIRE(in[5] == 18);
  // LOG: MPI_Neighbor_allgatherv -1: 4/8 4/8 4/8
  BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, out, 1, MPI_INT, in, ones, offsets, MPI_INT, ring);
  // LOG: MPI_Neighbor_alltoall -1: 16/16 16/16 16/16
  BOTH(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, ring);
}

// Rank 2 faces ranks 1 and 0, in that order.
static void on_both_sides(MPI_Comm inter) {
  int root = rank == 2 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
  // LOG: MPI_Reduce 1: 0/0 0/4 4/0
  BOTH(Reduce, Ireduce, out, in, 1, MPI_INT, MPI_SUM, root, inter);
  // LOG: MPI_Allgather -1: 4/4 4/4 4/8
  BOTH(Allgather, Iallgather, &rank, 1, MPI_INT, in, 1, MPI_INT, inter);
  jitter();
  if (rank < 2)
    MPI_Send(&rank, 1, MPI_INT, 0, 0, inter);
  for (int i = 0; rank == 2 && i < 2; i++) {
    MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
    mix(in[0]);
  }
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  MPI_Comm copy;
  MPI_Comm ring;
  MPI_Comm side;
  MPI_Comm inter;
  MPI_Comm other;
  MPI_Request request;
  MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
  poll_until_done(&request);
  on_world(copy);
  MPI_Cart_create(copy, 1, &size, ones, 0, &ring);
  on_ring(ring);
  MPI_Comm_split(ring, rank / 2, -rank, &side);
  MPI_Intercomm_create(side, 0, copy, rank == 2 ? 1 : 2, 0, &inter);
  on_both_sides(inter);
  MPI_Intercomm_merge(inter, rank < 2, &other);
  MPI_Comm_free(&other);
  MPI_Group group;
  MPI_Comm_group(side, &group);
  for (int i = 0; rank < 2 && i < 2; i++) {
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &other);
    MPI_Comm_free(&other);
  }
  report("polls");
  MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

// LOG: communicators: 0 | 0 1 2 | 0 1 2 | 0 1 2 | 1 | 1 0 | 1 0 | 1 0 | 1 0 2 | 2 | 2 | 2 1 0{{$}}
// LOG-NEXT: messages: 0>2 1>2{{$}}
