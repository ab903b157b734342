// A real recording of MPI: each message has one arrow, from its own send, whatever the order of completion.
// A message's size names its round, so both ends of an arrow can be compared with their calls.
// REQUIRES: perfetto
// RUN: %pclang --mpi -O1 %s -o app
// RUN: %mpirun -n 3 ./app
// RUN: partrace export --format chrome -o out.json
// RUN: partrace export --format paraver -o out.prv
// RUN: %tools/perfetto-sql.js out.json - < %S/Inputs/mpi-chrome.sql > chrome
// RUN: %tools/paraver_sql.py out.prv - < %S/Inputs/mpi-paraver.sql > paraver
// RUN: cat chrome paraver | FileCheck %s --match-full-lines
#include <mpi.h>

enum { ROUNDS = 10, SENDERS = 2, MESSAGES = ROUNDS * SENDERS, TAG = 7 };

int main(int argc, char **argv) {
  static char buffers[MESSAGES][ROUNDS];
  MPI_Request requests[MESSAGES];
  MPI_Comm reversed;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  if (rank == SENDERS) {
    for (int i = 0; i < MESSAGES; i++)
      MPI_Irecv(buffers[i], ROUNDS, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[i]);
    for (int i = MESSAGES - 1; i >= 0; i--)
      MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  } else {
    for (int round = 1; round <= ROUNDS; round++)
      MPI_Send(buffers[0], round, MPI_CHAR, 0, TAG, reversed);
  }
  MPI_Send(buffers[0], 1, MPI_CHAR, MPI_PROC_NULL, TAG, reversed);
  MPI_Bcast(buffers[0], ROUNDS, MPI_CHAR, 0, reversed);
  MPI_Finalize();
}

// CHECK:      "arrows"|20
// CHECK-NEXT: 1|"MPI_Send"|30|3|"MPI_Wait"|27|10|55
// CHECK-NEXT: 2|"MPI_Send"|30|3|"MPI_Wait"|27|10|55
// CHECK-NEXT: "MPI_Bcast"|2|3

// CHECK-NEXT: 1|3|7|10|55
// CHECK-NEXT: 2|3|7|10|55
// CHECK-NEXT: 50000001|1|MPI_Send|4|23
// CHECK-NEXT: 50000001|4|MPI_Irecv|11|20
// CHECK-NEXT: 50000001|5|MPI_Wait|8|20
// CHECK-NEXT: 50000002|7|MPI_Bcast|13|3
// CHECK-NEXT: 50000003|23|MPI_Comm_split|15|3
// CHECK-NEXT: 50000003|31|MPI_Init|15|3
// CHECK-NEXT: 50000003|32|MPI_Finalize|15|3
// CHECK-NEXT: root|3|3,2,1
// CHECK-NEXT: world|1,2,3
