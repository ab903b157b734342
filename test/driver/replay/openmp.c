// A thread takes a lock into a barrier, which the others then never reach.
// RUN: %pclang -O2 -g -fopenmp %s -o app
// RUN: %status 142 ./app
// RUN: partrace stacks | FileCheck %s --check-prefix=STACKS
// RUN: partrace replay --gdb %batch -ex continue -ex 'partrace waits' 2>&1 | FileCheck %s
#include <omp.h>
#include <unistd.h>

int main(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  omp_set_lock(&lock);
#pragma omp parallel num_threads(3)
  {
#pragma omp barrier
    if (omp_get_thread_num() == 2) {
      alarm(1);
      omp_set_lock(&lock);
    }
#pragma omp barrier
  }
}

// STACKS:      thread 0: in omp_barrier
// STACKS-NEXT: the arrival of thread [[LATE:[12]]]{{$}}
// STACKS:      thread [[LATE]]: in omp_set_lock

// CHECK:     thread 0.0 waits in omp_barrier: the arrival of thread [[LATE:0.[12]]]; called from main
// CHECK:     thread [[LATE]] waits in omp_set_lock: lock {{.*}}, held by thread 0.0 since {{.*}}openmp.c:12
// CHECK:     deadlock: thread 0.0 -> thread [[LATE]] -> thread 0.0
// CHECK-NOT: deadlock
