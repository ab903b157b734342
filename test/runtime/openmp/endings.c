// A region that ends the process replays as far as it came, and a forked child can start regions of its own.
// RUN: %pclang -O1 -fopenmp %s -o program
// RUN: %replays --records 1 --status 7 -- ./program exit | FileCheck %s
// RUN: %replays --records 1 --status 134 -- ./program abort | FileCheck %s
// RUN: %replays --records 1 --deterministic -- ./program fork | FileCheck %s --check-prefix=FORK
// CHECK: trail
// FORK: child has 3, parent has 3
#include "Inputs/test.h"

#include <sys/wait.h>
#include <unistd.h>

static int count_threads(void) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads++;
  return threads;
}

int main(int argc, char **argv) {
  char how = argv[argc - 1][0];
  count_threads();
  if (how == 'f') {
    int status = 0;
    if (fork() == 0)
      return count_threads();
    wait(&status);
    printf("child has %d, parent has %d\n", WEXITSTATUS(status), count_threads());
    return 0;
  }
#pragma omp parallel for num_threads(3) schedule(dynamic)
  for (int i = 0; i < 200; i++) {
#pragma omp task
    {
      mark(i);
      if (i == 100) {
        report("trail");
        fflush(stdout);
        how == 'e' ? exit(7) : abort();
      }
    }
  }
}
