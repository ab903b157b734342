// The lock of a critical section is named as the source names it.
// RUN: %pclang -O1 -fopenmp %s -o program && ./program
// RUN: partrace check --only lock-order | FileCheck %s
#include <omp.h>

static volatile int count;

// CHECK-DAG: takes the lock critical(totals) (event
// CHECK-DAG: takes the lock critical (event
int main(void) {
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) {
#pragma omp critical
#pragma omp critical(totals)
      count++;
    }
#pragma omp barrier
    if (omp_get_thread_num() == 1) {
#pragma omp critical(totals)
#pragma omp critical
      count++;
    }
  }
}
