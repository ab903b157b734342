// Ranks wait for each other in nonblocking collectives, the creation of communicators, and windows.
// RUN: %pclang --mpi -O2 %s -o app && %mpirun -n 2 ./app
// RUN: %python %S/Inputs/marked.py %s before_sum before_barrier before_split before_fence before_post \
// RUN:   before_complete before_unlock
#include "Inputs/late.h"

#include <mpi.h>

DEFINE_LATE(before_sum)
DEFINE_LATE(before_barrier)
DEFINE_LATE(before_split)
DEFINE_LATE(before_fence)
DEFINE_LATE(before_post)
DEFINE_LATE(before_complete)
DEFINE_LATE(before_unlock)

static MPI_Win window;
static MPI_Group other;

static void first(volatile int *stage) {
  int sum = 0;
  MPI_Request request;
  MPI_Comm half;
  before_sum(stage, 1);
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request); // causes 1
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  announce(stage, 2);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE); // waits 2: barrier
  before_split(stage, 3);
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &half); // causes 3
  announce(stage, 4);
  MPI_Win_fence(0, window); // waits 4: window
  before_post(stage, 5);
  MPI_Win_post(other, 0, window); // causes 5
  announce(stage, 6);
  MPI_Win_wait(window);                           // waits 6: window
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); // causes 7
  announce(stage, 7);
  before_unlock(stage, 8);
  MPI_Win_unlock(0, window);
}

static void second(volatile int *stage) {
  int sum = 0;
  MPI_Request request;
  MPI_Comm half;
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  off_path();
  announce(stage, 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE); // waits 1: collective
  before_barrier(stage, 2);
  MPI_Ibarrier(MPI_COMM_WORLD, &request); // causes 2
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  announce(stage, 3);
  MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &half); // waits 3: collective
  before_fence(stage, 4);
  MPI_Win_fence(0, window); // causes 4
  announce(stage, 5);
  MPI_Win_start(other, 0, window); // waits 5: window
  before_complete(stage, 6);
  MPI_Win_complete(window); // causes 6
  await_stage(stage, 7);
  announce(stage, 8);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); // waits 7: lock
  MPI_Win_unlock(0, window);
}

int main(int argc, char **argv) {
  int rank;
  int *memory;
  MPI_Group world;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &other);
  MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&memory, &window);
  (rank ? second : first)(share_stage());
  MPI_Win_free(&window);
  MPI_Finalize();
}
