// `info` names the rank that ended a job, and the calls that a replay cannot repeat.
//
// RUN: %pclang --mpi -O1 %s -o app && %status 5 %mpirun -n 3 ./app
// RUN: partrace info | FileCheck %s
// RUN: partrace info --json | %holds 'j["status"] == 5 and j["processes"][1]["ending"]["how"] == "mpi_abort"' \
// RUN:   '[[u["name"] for u in p["unsupported"]] for p in j["processes"]] == [[], ["MPI_Comm_spawn"], ["MPI_Comm_spawn"]]'
#include <mpi.h>

// CHECK: Ranks: 3, started by mpirun
// CHECK: Status: 5 (rank 1 called MPI_Abort with code 5 in thread 0)
// CHECK: Unsupported, so a replay may differ:
int main(int argc, char **argv) {
  int rank;
  MPI_Comm children;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  // The root is invalid, so nothing is started.
  // CHECK-NEXT: MPI_Comm_spawn in main at {{.*}}info_mpi.c:[[@LINE+2]]:5 (ranks 1-2)
  if (rank)
    MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, -1, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1)
    MPI_Abort(MPI_COMM_WORLD, 5);
  MPI_Finalize();
}
