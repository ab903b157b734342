// MPI_Sendrecv as one event and as two, MPI_PROC_NULL at a border, and a topology from a graph communicator.
// RUN: rm -rf %t && mkdir %t && cd %t && %pclang --mpi -O1 %s -o app && %mpirun -n 3 ./app
// DEFINE: %{check} = partrace check --no-replay --only topology,loop --spec s.yaml
// RUN: echo 'events: {put: [MPI_Send, MPI_Sendrecv], get: [MPI_Recv, MPI_Sendrecv]}' > events
// RUN: (cat events; echo 'topology: line'; echo 'loops: {l: (put(right) get(left))+}') > s.yaml && %{check}
// RUN: (cat events; echo 'topology: line'; echo 'loops: {l: put(right)+}') > s.yaml && %{check}
// RUN: (cat events; echo 'loops: {l: (put(successors) get(predecessors))+}') > s.yaml && %{check}
// RUN: (cat events; echo 'topology: ring'; echo 'loops: {l: (put(right) get(left))+}') > s.yaml
// RUN: %status 66 %{check} | FileCheck %s
// CHECK-DAG: rank 0 departs from loop 'l' in iteration 1: expected get(left), found get with no peer
// CHECK-DAG: rank 2 departs from loop 'l' in iteration 1: expected put(right), found put with no peer
// RUN: partrace spec > s.yaml && grep 'kind: graph' s.yaml && %{check}
// RUN: partrace replay
#include <mpi.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  MPI_Comm line;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank > 0, &left, &size, rank + 1 < size, &right, &size,
                                 MPI_INFO_NULL, 0, &line);
  for (int step = 0, received = 0; step < 3; step++)
    MPI_Sendrecv(&step, 1, MPI_INT, right, 0, &received, 1, MPI_INT, left, 0, line, MPI_STATUS_IGNORE);
  MPI_Comm_free(&line);
  MPI_Finalize();
  return 0;
}
