// `partrace stacks` on an MPI job that hangs: ranks in the same place are grouped, each with its own peer.
//
// RUN: %pclang --mpi -O2 %s -o hang
// RUN: %mpirun -n 7 ./hang & job=$!
// RUN: %eventually "partrace stacks | FileCheck %s -DSTATE='is still running'"
// RUN: partrace stacks --ranks 1,5 | FileCheck %s --check-prefix SOME
// RUN: kill $(partrace info | sed -n 's/.*, pid \([0-9]*\) on .*/\1/p') && { wait $job || true; }
// RUN: partrace stacks | grep 'not entered by ranks 0-4'
#include <mpi.h>

// CHECK: ranks 0-2: each [[STATE]]
// CHECK-NEXT: thread 0: in MPI_Recv for
// CHECK-NEXT: rank 0: receive from rank 1, tag 7
// CHECK-NEXT: rank 1: receive from rank 2, tag 7
// CHECK-NEXT: rank 2: receive from rank 0, tag 7
// CHECK-NEXT: #0 receive_first at {{.*}}stacks_mpi.c:[[@LINE+4]]:3 (inlined)
// CHECK-NEXT: #1 main at
static void receive_first(int peer) {
  int value;
  MPI_Recv(&value, 1, MPI_INT, peer, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// CHECK: rank 3 [[STATE]]
// CHECK-NEXT: thread 0: in MPI_Waitall for
// CHECK-NEXT: pending: send to rank 4, tag 9; receive from any rank, tag 8{{$}}
static void wait_for_two(void) {
  int values[3] = {0};
  MPI_Request requests[2];
  MPI_Irecv(&values[0], 1, MPI_INT, 4, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Send(&values[0], 1, MPI_INT, 4, 2, MPI_COMM_WORLD);
  MPI_Irecv(&values[1], 1, MPI_INT, MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, &requests[0]);
  MPI_Issend(&values[2], 1, MPI_INT, 4, 9, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// CHECK: rank 4 [[STATE]]
// CHECK-NEXT: thread 0: polling with MPI_Test, or computing; last seen
// CHECK-NEXT: pending: receive from rank 5, any tag{{$}}
static void poll_for_ever(void) {
  int value = 0;
  MPI_Request request;
  MPI_Send(&value, 1, MPI_INT, 3, 1, MPI_COMM_WORLD);
  MPI_Recv(&value, 1, MPI_INT, 3, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(&value, 1, MPI_INT, 5, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  for (int is_done = 0; !is_done;)
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

// CHECK: ranks 5-6: each [[STATE]]
// CHECK-NEXT: thread 0: in MPI_Barrier for
// CHECK-NEXT: collective 2 of MPI_COMM_WORLD; not entered by ranks 0-4{{$}}
//
// Ranks that were not read cannot be blamed.
// SOME: {{^}}rank 1 is
// SOME-NOT: {{^rank}}
// SOME: {{^}}rank 5 is
// SOME: collective 2 of MPI_COMM_WORLD{{$}}
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank < 3)
    receive_first((rank + 1) % 3);
  else if (rank == 3)
    wait_for_two();
  else if (rank == 4)
    poll_for_ever();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
