// The options, forms and statuses of `partrace check`, on a job with one fault of each of many kinds.
// RUN: %pclang --mpi -O1 %s -o program
// RUN: %mpirun -n 2 ./program
// DEFINE: %{check} = partrace check --no-replay

// RUN: %status 66 %{check} --sarif out.sarif | tee report | FileCheck %s
// RUN: %status 66 %{check} --json > out.json
// RUN: %python %S/Inputs/compare_forms.py out.json out.sarif
// RUN: cmp <(%python -m json.tool out.json) <(%python -m json.tool partrace/latest/findings.json)
// RUN: $(grep -A12 'ERROR: invalid-argument' report | sed -n 's/ --gdb//; s/  To see it: //p') \
// RUN:   | grep 'Stopped at event'

// RUN: %{check} --only deadlock,epoch | grep -x '0 errors and 1 warning.'
// RUN: %status 66 %{check} --only deadlock --fail-on warning > /dev/null
// RUN: %status 68 %{check} --only data-race | grep -x 'No check could run in full.'
// RUN: %status 68 %{check} --only topology --json | grep '"check": "topology"'
// RUN: %status 64 %{check} --only leaks 2>&1 | grep "there is no kind 'leaks'"
// RUN: %status 64 %{check} --fail-on never 2>&1 | grep "not 'never'"
// RUN: %status 65 %{check} nowhere

// RUN: printf '\xef\xbb\xbf# known\r\n*:^mismatch$\r\n\r\ninvalid-argument: command.c\r\nleak:mism' > known
// RUN: %{check} --suppress known | grep '0 errors and 2 warnings, besides 5 suppressed'
// RUN: printf 'leak:main\nleek:main\n' > wrong
// RUN: %status 64 %{check} --suppress wrong 2>&1 | grep "wrong:2: there is no kind 'leek'"
// RUN: %status 64 %{check} --suppress /dev/zero 2>&1 | grep 'larger than 1 MiB'
// RUN: %status 64 %{check} --suppress missing 2>&1 | grep 'cannot read missing'

// RUN: partrace pack --ranks 0 -o one.pack
// RUN: %status 68 %{check} --only unmatched-message one.pack | grep 'SKIPPED: unmatched-message: only a part'
#include <mpi.h>
#include <stddef.h>

static void mismatch(int rank) {
  int values[2] = {0};
  MPI_Request request;
  for (int i = 0; i < 3; i++) {
    if (rank == 0)
      MPI_Send(values, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
      MPI_Recv(&(float){0}, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  // CHECK-DAG: ERROR: type-mismatch: MPI_INT is received as MPI_FLOAT
  // CHECK-DAG: SUMMARY: type-mismatch at {{.*}}command.c:[[@LINE-3]]:7 in mismatch, 3 times
  MPI_Allreduce(&rank, values, 1, MPI_INT, rank ? MPI_MIN : MPI_MAX, MPI_COMM_WORLD);
  // CHECK-DAG: ERROR: collective-mismatch: the ranks give MPI_Allreduce different operations
  // CHECK-DAG: rank 1 calls MPI_Allreduce with MPI_MIN
  if (rank == 0)
    MPI_Send(values, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
  else
    MPI_Irecv(NULL, 0, MPI_INT, 0, 8, MPI_COMM_WORLD, &request);
  // CHECK-DAG: ERROR: unmatched-message: a message to rank 1 with tag 7 on MPI_COMM_WORLD is never received
  // CHECK-DAG: That is the nearest receive left over; the tag differs.
  // CHECK-DAG: ERROR: leak: a request of MPI_Irecv is never completed
}

int main(void) {
  int rank;
  int value = 0;
  MPI_Datatype type;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Type_contiguous(1, MPI_INT, &type);
  // CHECK-DAG: SUMMARY: leak at {{.*}}command.c:[[@LINE-1]]:3 in main, 2 times
  MPI_Send(&value, 1, type, 1 - rank, 0, MPI_COMM_WORLD);
  // CHECK-DAG: ERROR: invalid-argument: MPI_Send: argument 3, the datatype, has not been committed
  MPI_Send(&rank, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);
  // CHECK-DAG: WARNING: deadlock: MPI_Send finished only because MPI buffered the message
  MPI_Recv(&value, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  mismatch(rank);
  return MPI_Finalize();
}
// CHECK: SKIPPED: data-race
// CHECK: 5 errors and 2 warnings, from the checks that could run.
