// mpirun merges the ranks' output, and their two streams, in the same order in replay.
// RUN: %pclang --mpi -O1 %s -o program
// RUN: %replays --records 2 -- %mpirun -n 3 ./program | grep -c '^rank' | grep -x 300
// RUN: PARTRACE_OPTIONS=dir=both %mpirun -n 3 sh -c './program both; true' > recorded 2>&1
// RUN: partrace replay both 2>&1 | cmp - recorded
#include <mpi.h>
#include <stdio.h>

int main(int count, char **arguments) {
  int rank = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int line = 0; line < 100; line++) {
    FILE *stream = count > 1 && line % 3 ? stderr : stdout;
    fprintf(stream, "rank %d, line %d\n", rank, line);
    fflush(stream);
  }
  MPI_Finalize();
}
