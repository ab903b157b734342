// Two ranks exchange halos with all sides: in a ring, where both lead to the other, or in a line with
// borders.
// RUN: rm -rf %t && mkdir %t && cd %t && %pclang --mpi -O1 %s -o app
// RUN: for run in line ring tag; do PARTRACE_OPTIONS=dir=$run %mpirun -n 2 ./app $run; done
// DEFINE: %{check} = partrace check --no-replay --only topology,loop,user --spec
// RUN: echo 'events: {put: MPI_Isend, get: MPI_Irecv, sum: MPI_Barrier}' > events
// RUN: spec() { cat events; echo "loops: {l: '$1'}"; }
// RUN: spec '((get(neighbours) & put(neighbours)) sum)+' > s && %{check} s line && %{check} s ring
// RUN: spec '(put(neighbour){2} sum)+' > s && %{check} s line && %{check} s ring
// RUN: spec '(put(neighbours) put(neighbours) sum)+' > s && %status 66 %{check} s line
// RUN: spec 'put(neighbours)* sum' > s && %status 66 %{check} s line | grep 'after iteration 2: expected the end'

// A draft names the sides where there is nobody, and holds the tags.
// RUN: partrace spec line > draft && FileCheck %s --check-prefix=DRAFT < draft && %{check} draft line
// DRAFT: pattern: (irecv(left) isend(left) irecv(right) isend(right) barrier)+
// DRAFT: tag NOT IN (0)
// DRAFT: mismatched-sizes
// RUN: %status 66 %{check} draft tag | grep 'unexpected tag: .* tag = 1'
// RUN: partrace spec tag | not grep 'unexpected tag'

// A departure that follows from another rank's death is not called the first cause.
// RUN: env PARTRACE_OPTIONS=dir=dead not %mpirun -n 2 ./app dead
// RUN: spec '(put+ sum)+' > s && %status 66 %{check} s dead | FileCheck %s --check-prefix=DEAD
// DEAD: rank 0 departs {{.*}} in iteration 3: expected put or sum, {{.*}}; before that, rank 1 exited with status 3

// Our own Pajé file tells which call posted a receive.
// RUN: partrace export --format paje -o ring.paje ring && partrace import ring.paje -o back
// RUN: partrace sql back "SELECT count(*) FROM calls WHERE name = 'MPI_Irecv' AND source = 1 - rank" | grep -w 12
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm grid;
  MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){strcmp(argv[1], "ring") == 0}, 0, &grid);
  int sides[2];
  MPI_Cart_shift(grid, 0, 1, &sides[0], &sides[1]);
  for (int step = 0; step < 3; step++) {
    int tag = strcmp(argv[1], "tag") == 0 ? step : 0;
    int received[2];
    MPI_Request requests[4];
    if (strcmp(argv[1], "dead") == 0 && step == 2 && sides[0] == 0) {
      MPI_Probe(0, tag, grid, MPI_STATUS_IGNORE);
      exit(3);
    }
    for (int side = 0; side < 2; side++) {
      MPI_Irecv(&received[side], 1, MPI_INT, sides[side], tag, grid, &requests[side]);
      MPI_Isend(&step, 1, MPI_INT, sides[side], tag, grid, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(grid);
  }
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return 0;
}
