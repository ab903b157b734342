// Each rank computes, the higher ones for longer, and passes a block to its right. Its names look like
// markup.
#include <mpi.h>
#include <partrace.h>
#include <stdio.h>
#include <unistd.h>

enum { STEPS = 5, BLOCK = 100, TICKS = 100000 };

static volatile int ticks;

__attribute__((noinline)) static void tick(void) { ticks++; }

// </span><img src=x onerror="document.title='owned'">
__attribute__((noinline)) static void compute(int rank) {
  partrace_begin("<img src=x onerror=alert(1)> région");
  usleep(10000 * (rank + 1));
  partrace_end();
}

int main(int argc, char **argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  partrace_thread_name("<b>worker</b>");
  int block[BLOCK] = {rank};
  int left = (rank + size - 1) % size;
  int sum = 0;
  for (int step = 0; step < STEPS; step++) {
    compute(rank);
    partrace_mark("computed");
    partrace_counter("step", step);
    MPI_Send(block, BLOCK, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD);       // SEND
    MPI_Recv(block, BLOCK, MPI_INT, left, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // RECEIVE
    MPI_Allreduce(block, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
      printf("step %d: sum %d\n", step, sum);
    fflush(stdout);
  }
  for (int i = 0; i < TICKS; i++)
    tick();
  MPI_Finalize();
}
