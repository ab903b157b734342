// Threads of one rank compete for the same messages, race on the buffers of small ones, and create
// intercommunicators with the same members and tag.
// RUN: %mpi-app
// RUN: %replays --records 2 -- %mpirun -n 2 ./app multiple 2>&1 | FileCheck %s --implicit-check-not=partrace
// RUN: %alone replays-1
// CHECK-COUNT-4: threads
#include "Inputs/test.h"

#include <pthread.h>

enum { THREADS = 3, MESSAGES = 60, CONNECTIONS = 5, ANY = MPI_ANY_SOURCE };

static int form;
static int shared;

static void receive_one(MPI_Status *status) {
  int found = 0;
  MPI_Request request;
  MPI_Message message;
  int own;
  if (form == 0) {
    MPI_Recv(&shared, 1, MPI_INT, ANY, MPI_ANY_TAG, MPI_COMM_WORLD, status);
    own = shared;
  } else if (form == 1) {
    // No wildcard: only the order of posting decides.
    MPI_Irecv(&own, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (; !found; mix(found))
      MPI_Test(&request, &found, status);
  } else {
    MPI_Iprobe(ANY, MPI_ANY_TAG, MPI_COMM_WORLD, &found, status);
    mix(found);
    for (found = 0; form == 2 && !found; mix(found))
      MPI_Improbe(ANY, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, status);
    if (form == 3)
      MPI_Mprobe(ANY, MPI_ANY_TAG, MPI_COMM_WORLD, &message, status);
    MPI_Mrecv(&own, 1, MPI_INT, &message, status);
  }
  mix(own);
}

static void *work(void *result) {
  for (int i = 0; i < MESSAGES; i++) {
    MPI_Status status;
    jitter();
    if (rank == 0) {
      receive_one(&status);
      mix_status(&status);
    } else {
      shared = (shared * 3 + i) % 1000;
      jitter();
      MPI_Send(&shared, 1, MPI_INT, 0, form == 1 ? 0 : i, MPI_COMM_WORLD);
    }
  }
  *(unsigned *)result = hash;
  return NULL;
}

static void *connect_ranks(void *bridge) {
  MPI_Comm *comms = bridge;
  for (int i = 0; i < CONNECTIONS; i++) {
    MPI_Comm connection;
    jitter();
    MPI_Intercomm_create(comms[1], 0, comms[0], 1 - rank, 0, &connection);
    MPI_Barrier(connection);
    MPI_Comm_free(&connection);
  }
  return NULL;
}

static void connect_in_threads(void) {
  pthread_t threads[THREADS];
  static MPI_Comm comms[THREADS][2];
  for (int i = 0; i < THREADS; i++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[i][0]);
    MPI_Comm_dup(MPI_COMM_SELF, &comms[i][1]);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, connect_ranks, (void *)comms[i]);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  for (form = 0; form < 4; form++) {
    pthread_t threads[THREADS];
    unsigned results[THREADS];
    for (int i = 0; i < THREADS; i++)
      pthread_create(&threads[i], NULL, work, &results[i]);
    for (int i = 0; i < THREADS; i++) {
      pthread_join(threads[i], NULL);
      mix(results[i]);
    }
    report("threads");
  }
  connect_in_threads();
  MPI_Finalize();
}
