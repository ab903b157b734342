// Every way to receive or probe with wildcards gives the recorded messages, in any send mode.
// RUN: %mpi-app
// RUN: %replays --records 1 -- %mpirun -n 3 ./app 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// RUN: %replays --records 1 -- %mpirun -n 3 ./app multiple 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-2
// CHECK-COUNT-8: form
// CHECK: inputs
#include "Inputs/test.h"

enum { MESSAGES = 16, LARGE = 20000, ANY = MPI_ANY_SOURCE };
enum form { RECV, SENDRECV, REPLACE, PROBE, IPROBE, MPROBE, IMPROBE, TRUNCATED, FORM_COUNT };

static int data[LARGE];

static void send_all(MPI_Comm comm, int own, enum form form) {
  for (int i = 0; i < MESSAGES; i++) {
    int (*send)(const void *, int, MPI_Datatype, int, int, MPI_Comm) =
        (__typeof__(send)[]){MPI_Send, MPI_Ssend, MPI_Bsend}[i % 3];
    data[0] = (own * 100) + i;
    jitter();
    send(data, i == 1 && form != TRUNCATED ? LARGE : 2 + i, MPI_INT, 0, i, comm);
  }
}

static void receive_one(MPI_Comm comm, enum form form, MPI_Status *status) {
  int found = 0;
  MPI_Message message;
  MPI_Request request;
  switch (form) {
  case RECV:
    MPI_Recv(data, LARGE, MPI_INT, ANY, MPI_ANY_TAG, comm, status);
    break;
  case SENDRECV:
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, data, LARGE, MPI_INT, ANY, MPI_ANY_TAG, comm, status);
    break;
  case REPLACE:
    MPI_Sendrecv_replace(data, LARGE, MPI_INT, MPI_PROC_NULL, 0, ANY, MPI_ANY_TAG, comm, status);
    break;
  case PROBE:
  case IPROBE:
    for (; form == IPROBE && !found; mix(found))
      MPI_Iprobe(ANY, MPI_ANY_TAG, comm, &found, status);
    if (form == PROBE)
      MPI_Probe(ANY, MPI_ANY_TAG, comm, status);
    mix_status(status);
    MPI_Recv(data, LARGE, MPI_INT, status->MPI_SOURCE, status->MPI_TAG, comm, MPI_STATUS_IGNORE);
    break;
  case MPROBE:
    MPI_Mprobe(ANY, MPI_ANY_TAG, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, LARGE, MPI_INT, &message, status);
    break;
  case IMPROBE:
    for (; !found; mix(found))
      MPI_Improbe(ANY, MPI_ANY_TAG, comm, &found, &message, status);
    MPI_Imrecv(data, LARGE, MPI_INT, &message, &request);
    MPI_Wait(&request, status);
    break;
  default:
    data[1] = -1;
    REQUIRE(MPI_Recv(data, 1, MPI_INT, ANY, MPI_ANY_TAG, comm, status) == MPI_ERR_TRUNCATE);
    REQUIRE(data[1] == -1);
  }
}

static void rotate(MPI_Comm comm, int own, int count) {
  data[0] = data[count - 1] = own;
  MPI_Sendrecv_replace(data, count, MPI_INT, (own + 1) % size, 0, ANY, 0, comm, MPI_STATUS_IGNORE);
  REQUIRE(data[0] == (own + size - 1) % size && data[count - 1] == data[0]);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  static char buffer[1 << 16];
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Comm reversed;
  int own;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_rank(reversed, &own);
  MPI_Comm_set_errhandler(reversed, MPI_ERRORS_RETURN);

  for (enum form form = RECV; form < FORM_COUNT; form++) {
    if (own > 0)
      send_all(reversed, own, form);
    for (int i = 0; own == 0 && i < MESSAGES * (size - 1); i++) {
      MPI_Status status;
      receive_one(reversed, form, &status);
      REQUIRE(data[0] == (status.MPI_SOURCE * 100) + status.MPI_TAG);
      mix_status(&status);
    }
    report("form");
  }
  rotate(reversed, own, 2);
  rotate(reversed, own, LARGE);

  char name[MPI_MAX_PROCESSOR_NAME];
  int length;
  MPI_Get_processor_name(name, &length);
  REQUIRE(length > 0 && length == (int)strlen(name));
  mix((long)(MPI_Wtime() * 1e9));
  report("inputs");
  MPI_Finalize();
}
