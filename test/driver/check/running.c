// A cycle through a mutex and messages is found while the job runs, and again after it is killed.
// RUN: %pclang --mpi -O1 %s -o program
// RUN: %mpirun -n 2 ./program > /dev/null 2>&1 & echo $! > job
// RUN: until partrace stacks > stacks 2>&1 && grep -q 'held by' stacks \
// RUN:   && [ $(grep -c 'receive from rank' stacks) = 2 ]; do sleep 0.05; done
// RUN: %status 66 partrace check | FileCheck %s
// RUN: kill $(cat job); wait
// RUN: %status 66 partrace check --no-replay | FileCheck %s
#include <mpi.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *ask(void *unused) {
  pthread_mutex_lock(&lock);
  MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  return unused;
}

int main(void) {
  int rank;
  int level;
  pthread_t thread;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  pthread_mutex_lock(&lock);
  if (rank == 0)
    pthread_create(&thread, NULL, ask, NULL);
  MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
// CHECK: ERROR: deadlock: 3 threads wait for each other
// CHECK: rank 0, thread 0 waits in MPI_Recv for a message from rank 1 with tag 0 on MPI_COMM_WORLD
// CHECK: rank 1 waits in MPI_Recv for a message from rank 0
// CHECK: rank 0, thread 1 waits in pthread_mutex_lock for lock {{.*}}, held by thread 0
// CHECK: 1 error and 0 warnings
