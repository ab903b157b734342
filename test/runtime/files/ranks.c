// Ranks keep an input once, and their writes to shared files replay in order. Rank 0 reads mpirun's stdin.
// RUN: %pclang --mpi -O1 %s -o program
// RUN: mkdir work; cd work; head -c 1000000 /dev/urandom > input
// RUN: echo typed | PARTRACE_OPTIONS=dir=../trace %mpirun -n 3 ../program | sort > ../recorded.out
// RUN: cd ..; FileCheck %s < recorded.out
// RUN: cat trace/inputs/* | wc -c | grep -x 1000000
// RUN: rm work/input; mv work recorded; mkdir work
// RUN: OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo partrace replay --output-dir out trace | sort | cmp - recorded.out
// RUN: diff -r recorded out
// RUN: rmdir work
// CHECK: rank 0 {{.*}} typed
#define _GNU_SOURCE
#include "Inputs/show.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

int main(int count, char **arguments) {
  static char input[1000000];
  int rank;
  char line[16] = "nothing\n";
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  FILE *file = fopen("input", "r");
  REQUIRE(fread(input, sizeof input, 1, file) == 1);
  fgets(line, sizeof line, stdin);
  printf("rank %d read %x from descriptor %d in %s and %s", rank, checksum(input, sizeof input), fileno(file),
         getenv("PMIX_NAMESPACE"), line);
  int appended = open("appended", O_WRONLY | O_CREAT | O_APPEND, 0666);
  MPI_Barrier(MPI_COMM_WORLD);
  // Sleeps spread the ranks out in the recording only, since replay skips them.
  for (int i = 0; i < 20; i++) {
    usleep(100 * (3 - rank));
    dprintf(appended, "rank %d line %d\n", rank, i);
    FILE *contested = fopen("contested", "w");
    fprintf(contested, "%*d\n", 10 * rank, i);
    fclose(contested);
  }
  MPI_Finalize();
}
