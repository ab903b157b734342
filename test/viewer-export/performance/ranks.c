// Two ranks keep each other waiting in turn. The same run fills the tables.
// RUN: %pclang --mpi -O2 %s -o app && %mpirun -n 2 ./app
// RUN: %python %S/Inputs/marked.py %s before_send before_receive before_probed before_broadcast before_sum

// RUN: partrace sql 'SELECT sender, receiver, tag, sent_bytes, posted_bytes, send_call, receive_call \
// RUN:   FROM messages ORDER BY tag' | FileCheck %s --check-prefix=MESSAGES --match-full-lines
// MESSAGES:      0 1 1 4 8 MPI_Send MPI_Wait
// MESSAGES-NEXT: 0 1 2 4 4 MPI_Ssend MPI_Recv
// MESSAGES-NEXT: 1 0 3 4 4 MPI_Send MPI_Recv
// MESSAGES-NEXT: 0 1 4 4 MPI_Send

// A wildcard gets what it matched, and each end of a message names its call.
// RUN: partrace sql "SELECT name, c.rank, peer, c.tag, caller FROM calls c JOIN messages m \
// RUN:   ON c.event IN (m.event, post_event) WHERE m.tag = 1 ORDER BY c.rank" \
// RUN:   | FileCheck %s --check-prefix=CALLS --match-full-lines
// CALLS:      MPI_Send 0 1 1 main
// CALLS-NEXT: MPI_Irecv 1 0 1 main

// RUN: partrace sql --json "SELECT root, sent_bytes, received_bytes, size FROM calls \
// RUN:   JOIN communicators USING (communicator, rank) WHERE name = 'MPI_Bcast' ORDER BY rank" \
// RUN:   | %holds '[list(row.values()) for row in j] == [[0, 4, 0, 2], [0, 0, 4, 2]]'
#include "Inputs/late.h"

#include <mpi.h>

DEFINE_LATE(before_send)
DEFINE_LATE(before_receive)
DEFINE_LATE(before_probed)
DEFINE_LATE(before_broadcast)
DEFINE_LATE(before_sum)

int main(int argc, char **argv) {
  int rank;
  int data[2] = {0};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  volatile int *stage = share_stage();
  if (rank == 0) {
    before_send(stage, 1);
    MPI_Send(data, 1, MPI_INT, 1, 1, MPI_COMM_WORLD); // causes 1
    announce(stage, 2);
    MPI_Ssend(data, 1, MPI_INT, 1, 2, MPI_COMM_WORLD); // waits 2: late receiver
    announce(stage, 3);
    MPI_Probe(1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // waits 3: late sender
    MPI_Recv(data, 1, MPI_INT, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    before_broadcast(stage, 4);
    MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD); // causes 4
    announce(stage, 5);
    MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // waits 5: collective
    MPI_Send(data, 1, MPI_INT, 1, 4, MPI_COMM_WORLD);                   // which nobody receives
  } else {
    MPI_Request request;
    MPI_Irecv(data, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    off_path();
    announce(stage, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // waits 1: late sender
    before_receive(stage, 2);
    MPI_Recv(data, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // causes 2
    before_probed(stage, 3);
    MPI_Send(data, 1, MPI_INT, 0, 3, MPI_COMM_WORLD); // causes 3
    announce(stage, 4);
    MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD); // waits 4: collective
    before_sum(stage, 5);
    MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // causes 5
  }
  MPI_Finalize();
}
