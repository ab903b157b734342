// One recording with every kind of item, in every format. Each format's real reader must find the calls and
// messages of `partrace sql`, to the nanosecond, with and without the filters. So must an import of it.
// REQUIRES: perfetto
// RUN: %pclang --mpi -O1 -pthread %s -o app
// RUN: env PARTRACE_OPTIONS='dir=trace functions=*' %mpirun -n 3 ./app
// RUN: %python %S/Inputs/compare_readers.py trace | FileCheck %s --match-full-lines

// An earlier archive is replaced, and nothing else is.
// RUN: partrace export --format otf2 -o whole-otf2/ --ranks 1 trace
// RUN: otf2-print whole-otf2/traces.otf2 | not grep MPI_SEND
// RUN: echo mine > whole-otf2/traces/notes
// RUN: %status 64 partrace export --format otf2 -o whole-otf2 trace 2>&1 | grep 'is not just an earlier otf2'
// RUN: grep mine whole-otf2/traces/notes
// RUN: %status 64 partrace export --format otf2 -o - trace 2>&1 | grep 'is a folder'
// RUN: partrace export --format paje -o - trace | cmp - whole.paje
#include <mpi.h>
#include <partrace.h>
#include <pthread.h>

enum { ROUNDS = 6, SENDERS = 2, MESSAGES = ROUNDS * SENDERS, TAG = 7 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char buffers[MESSAGES][ROUNDS];

__attribute__((noinline)) static void *take_lock(void *name) {
  if (name)
    partrace_thread_name(name);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

// The receives complete against their order of posting.
__attribute__((noinline)) static void collect(MPI_Comm communicator) {
  MPI_Request requests[MESSAGES];
  for (int i = 0; i < MESSAGES; i++)
    MPI_Irecv(buffers[i], ROUNDS, MPI_CHAR, MPI_ANY_SOURCE, TAG, communicator, &requests[i]);
  for (int i = MESSAGES - 1; i >= 0; i--)
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void contribute(MPI_Comm communicator) {
  for (int round = 1; round <= ROUNDS; round += 2) {
    MPI_Request request;
    MPI_Isend(buffers[0], round, MPI_CHAR, 0, TAG, communicator, &request);
    MPI_Send(buffers[0], round + 1, MPI_CHAR, 0, TAG, communicator);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char **argv) {
  MPI_Comm reversed;
  pthread_t helper;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  take_lock(NULL);
  pthread_create(&helper, NULL, take_lock, "h\xc3\xa9lper");
  pthread_join(helper, NULL);

  partrace_begin("phase #1: \xce\xb1\\%s");
  partrace_counter("residual", 2 * rank - 1);
  if (rank == SENDERS)
    collect(reversed);
  else
    contribute(reversed);
  partrace_mark("done");
  partrace_end();
  MPI_Sendrecv(buffers[0], 1, MPI_CHAR, (rank + 1) % 3, 9, buffers[1], 1, MPI_CHAR, (rank + 2) % 3, 9,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(buffers[0], ROUNDS, MPI_CHAR, 0, reversed);
  MPI_Finalize();
}

// CHECK:      whole: 15 messages
// CHECK-NEXT: chrome: same
// CHECK-NEXT: perfetto: same
// CHECK-NEXT: paje: same
// CHECK-NEXT: otf2: same
// CHECK-NEXT: paraver: same
// CHECK-NEXT: cut: {{[1-9]}} messages
// CHECK-NEXT: perfetto: same
// CHECK-NEXT: paje: same
// CHECK-NEXT: otf2: same
// CHECK-NEXT: paje: round trip
// CHECK-NEXT: otf2: round trip
// CHECK-NEXT: paraver: round trip
