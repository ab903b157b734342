// The Wait and Test families complete the recorded requests, and cancellations end as they did.
// RUN: %mpi-app
// RUN: %replays --records 1 -- %mpirun -n 3 ./app 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// RUN: %replays --records 1 -- %mpirun -n 3 ./app multiple 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-2
// CHECK-COUNT-18: completed
// CHECK-NEXT: cancelled
// CHECK-NEXT: freed
// CHECK-NEXT: failed
// CHECK-NEXT: straggler
#include "Inputs/test.h"

enum { EACH = 10, COUNT = 2 * EACH, ANY = MPI_ANY_SOURCE };
enum form { WAIT, TEST, GET_STATUS, WAITANY, TESTANY, WAITALL, TESTALL, WAITSOME, TESTSOME, FORM_COUNT };

static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];
static int data[COUNT];

// Returns how many it completed.
static int complete(enum form form, int done) {
  int flag = 1;
  int count = form == WAITALL || form == TESTALL ? COUNT : 1;
  int indices[COUNT] = {0};
  MPI_Request *next = &requests[COUNT - 1 - done];
  if (form == GET_STATUS)
    MPI_Request_get_status(*next, &flag, statuses);
  if (form == WAIT || (form == GET_STATUS && flag))
    MPI_Wait(next, statuses);
  else if (form == TEST)
    MPI_Test(next, &flag, statuses);
  else if (form == WAITANY)
    MPI_Waitany(COUNT, requests, indices, statuses);
  else if (form == TESTANY)
    MPI_Testany(COUNT, requests, indices, &flag, statuses);
  else if (form == WAITALL)
    MPI_Waitall(COUNT, requests, statuses);
  else if (form == TESTALL)
    MPI_Testall(COUNT, requests, &flag, statuses);
  else if (form != GET_STATUS)
    (form == WAITSOME ? MPI_Waitsome : MPI_Testsome)(COUNT, requests, &count, indices, statuses);
  count = flag ? count : 0;
  mix(count);
  for (int i = 0; i < count; i++) {
    mix(indices[i]);
    mix_status(&statuses[i]);
  }
  return count;
}

// Whether Open MPI completes a small send at once depends on timing, and must not show.
static void send_some(void) {
  for (int i = 0; i < EACH; i++) {
    data[i] = (rank * 100) + i;
    jitter();
    MPI_Isend(&data[i], 1, MPI_INT, 0, i, MPI_COMM_WORLD, &requests[i]);
  }
  mix(requests[0] == requests[1]);
  MPI_Waitall(EACH, requests, statuses);
  mix_status(statuses);
}

static void complete_all(enum form form, int is_persistent) {
  for (int i = 0; i < COUNT; i++)
    (is_persistent ? MPI_Recv_init : MPI_Irecv)(&data[i], 1, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD,
                                                &requests[i]);
  if (is_persistent)
    MPI_Startall(COUNT, requests);
  for (int done = 0; done < COUNT;)
    done += complete(form, done);
  int index;
  MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
  REQUIRE(index == MPI_UNDEFINED);
  for (int i = 0; i < COUNT; i++) {
    mix(data[i]);
    REQUIRE((requests[i] != MPI_REQUEST_NULL) == is_persistent);
    if (is_persistent)
      MPI_Request_free(&requests[i]);
  }
}

// The request outlives its datatype and communicator.
static void cancel_until_received(void) {
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Type_contiguous(1, MPI_INT, &type);
  MPI_Type_commit(&type);
  if (rank == 0)
    MPI_Recv_init(data, 1, type, ANY, 0, comm, requests);
  else
    MPI_Ssend_init(&rank, 1, type, 0, 0, comm, requests);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  for (int done = 0, cancelled = 0; done < (rank == 0 ? COUNT : EACH); done += !cancelled) {
    MPI_Start(requests);
    jitter();
    if (rank == 0) {
      MPI_Request_get_status(requests[0], &cancelled, statuses);
      MPI_Cancel(requests);
    }
    MPI_Wait(requests, statuses);
    MPI_Test_cancelled(statuses, &cancelled);
    mix_status(statuses);
  }
  MPI_Request_free(requests);
}

// No call completes the freed receives, yet they decide what the later ones get.
static void free_pending(void) {
  MPI_Irecv(data, 1, MPI_INT, 1, 99, MPI_COMM_WORLD, requests);
  MPI_Cancel(requests);
  MPI_Request_free(requests);
  for (int i = 0; i < COUNT; i += 2) {
    MPI_Irecv(&data[i], 1, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
    MPI_Request_free(requests);
    MPI_Recv(&data[i + 1], 1, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    mix(data[i]);
    mix(data[i + 1]);
  }
}

// MPI_Waitall gives up at the first truncated message, and leaves others pending.
static void fail_some(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int i = 0; i < COUNT; i++)
    MPI_Irecv(&data[i], i != 3, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
  for (int peer = 1; peer < size; peer++)
    MPI_Send(NULL, 0, MPI_INT, peer, 0, MPI_COMM_WORLD);
  REQUIRE(MPI_Waitall(COUNT, requests, statuses) == MPI_ERR_IN_STATUS);
  REQUIRE(statuses[3].MPI_ERROR == MPI_ERR_TRUNCATE);
  for (int i = 0; i < COUNT; i++)
    mix(statuses[i].MPI_ERROR);
  REQUIRE(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
}

// The outcomes are logged far beyond the window in which replay looks ahead.
static void complete_late(void) {
  for (int i = 0; i < COUNT; i++)
    MPI_Irecv(&data[i], 1, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
  for (int i = 0; i < 20000; i++)
    MPI_Sendrecv(NULL, 0, MPI_INT, 0, i, NULL, 0, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
  complete(WAITALL, 0);
}

static void part(const char *name, void (*receive)(void)) {
  if (rank == 0)
    receive();
  else
    send_some();
  report(name);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  for (int round = 0; round < 2 * FORM_COUNT; round++) {
    if (rank == 0)
      complete_all(round / 2, round % 2);
    else
      send_some();
    report("completed");
  }
  cancel_until_received();
  report("cancelled");
  part("freed", free_pending);
  // Open MPI hangs if the request fails before MPI_Waitall, so nothing is sent until then.
  if (rank > 0)
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  part("failed", fail_some);
  part("straggler", complete_late);
  MPI_Finalize();
}
