// The critical path follows a task, a barrier, the end of a region, and the serial code after it.
// RUN: %pclang -fopenmp -O2 %s -o app && ./app
// RUN: %python %S/Inputs/marked.py %s in_task before_barrier before_join at_the_end
#include "Inputs/late.h"

#include <omp.h>

static volatile int stage;

DEFINE_LATE(in_task)
DEFINE_LATE(before_barrier)
DEFINE_LATE(before_join)
DEFINE_LATE(at_the_end)

int main(void) {
#pragma omp parallel num_threads(2) // waits 3: barrier, causes 3
  {
    if (omp_get_thread_num() == 0) {
#pragma omp task // causes 1
      {
        announce(&stage, 1);
        in_task(&stage, 2);
      }
      await_stage(&stage, 1);
      off_path();
      announce(&stage, 2);
#pragma omp taskwait // waits 1: task
      before_barrier(&stage, 2);
    }
#pragma omp barrier // waits 2: barrier, causes 2
    if (omp_get_thread_num() == 0)
      announce(&stage, 3);
    else
      before_join(&stage, 3);
  }
  at_the_end(&stage, 3);
}
