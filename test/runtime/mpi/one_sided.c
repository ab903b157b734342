// Locks are granted, and racing accesses take effect, in the recorded order, also with several programs.
// RUN: %mpi-app
// RUN: OMPI_MCA_osc=sm %replays --records 1 -- %mpirun -n 1 ./app fenced : -n 2 ./app fenced 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// The same with messages in place of shared memory.
// RUN: OMPI_MCA_osc=pt2pt %replays --records 1 -- %mpirun -n 3 ./app | FileCheck %s
// RUN: %alone replays-2
// CHECK: exclusive
// CHECK-NEXT: atomic
// CHECK-NEXT: active
#include "Inputs/test.h"

enum { ROUNDS = 20 };

struct memory {
  long cell;
  long swapped;
  double sum;
};

static MPI_Win window;
static struct memory *own;

static void update_exclusively(void) {
  long value;
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    mix(own->cell);
  } else {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window);
    MPI_Win_flush(0, window);
    value = (value * 3 + rank) % 1000003;
    MPI_Put(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, window);
  }
  MPI_Win_unlock(0, window);
}

static void update_atomically(int round) {
  long value = (rank * 100) + round;
  long before;
  long found;
  double term = 1.0 / (double)(value + 3);
  double sum;
  MPI_Request request;
  MPI_Fetch_and_op(&value, &before, MPI_LONG, 0, 1, MPI_REPLACE, window);
  MPI_Win_flush(0, window);
  jitter();
  MPI_Compare_and_swap(&before, &value, &found, MPI_LONG, 0, 1, window);
  MPI_Accumulate(&term, 1, MPI_DOUBLE, 0, 2, 1, MPI_DOUBLE, MPI_SUM, window);
  MPI_Rget_accumulate(NULL, 0, MPI_DOUBLE, &sum, 1, MPI_DOUBLE, 0, 2, 1, MPI_DOUBLE, MPI_NO_OP, window,
                      &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_flush(0, window);
  mix(before);
  mix(found);
  mix((long)(sum * 1e16));
}

static void update_actively(void) {
  long one = 1;
  long before = own->cell;
  MPI_Win_fence(0, window);
  MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  REQUIRE(rank > 0 || own->cell == before + size);

  MPI_Group all;
  MPI_Win_get_group(window, &all);
  MPI_Win_post(all, 0, window);
  jitter();
  MPI_Win_start(all, 0, window);
  MPI_Put(&one, 1, MPI_LONG, (rank + 1) % size, 1, 1, MPI_LONG, window);
  jitter();
  MPI_Win_complete(window);
  for (int done = 0; !done; mix(done))
    MPI_Win_test(window, &done);
  REQUIRE(own->swapped == 1);
}

static void sum_between_fences(void) {
  double terms[ROUNDS];
  double sums[ROUNDS];
  MPI_Win_fence(0, window);
  for (int round = 0; round < ROUNDS; round++) {
    jitter();
    terms[round] = 1.0 / ((rank * 100) + round + 3);
    MPI_Fetch_and_op(&terms[round], &sums[round], MPI_DOUBLE, 0, 2, MPI_SUM, window);
  }
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  for (int round = 0; round < ROUNDS; round++)
    mix((long)(sums[round] * 1e16));
  mix((long)(own->sum * 1e16));
}

// Replay launches all ranks as one program.
static void check_program_number(void) {
  int *number;
  int found;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, (void *)&number, &found);
  REQUIRE(found && *number == (rank > 0));
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  MPI_Win_allocate(sizeof *own, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
  *own = (struct memory){0};
  MPI_Barrier(MPI_COMM_WORLD);
  for (int round = 0; round < ROUNDS; round++) {
    jitter();
    update_exclusively();
  }
  report("exclusive");
  MPI_Win_lock_all(0, window);
  for (int round = 0; round < ROUNDS; round++)
    update_atomically(round);
  MPI_Win_unlock_all(window);
  report("atomic");
  update_actively();
  if (has_argument(argv, "fenced")) {
    sum_between_fences();
    check_program_number();
  }
  report("active");
  MPI_Win_free(&window);
  MPI_Finalize();
}
