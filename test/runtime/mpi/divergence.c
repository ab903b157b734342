// A file that appears after the recording changes what rank 1 does, behind the recorder's back.
// RUN: %mpi-app
// RUN: %mpirun -n 2 ./app
#include "Inputs/test.h"

static struct {
  char letter;
  double number;
} pairs[2];
static int numbers[5000];

int main(int argc, char **argv) {
  (void)argc;
  start(argv);
  MPI_Datatype pair;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT8_T, MPI_DOUBLE},
                         &pair);
  MPI_Type_commit(&pair);
  if (rank == 0) {
    for (int i = 0; i < 4; i++)
      MPI_Recv(numbers, sizeof numbers, MPI_BYTE, 1, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    // RUN: touch tag; %status 67 partrace replay 2>&1 | FileCheck %s --check-prefix=TAG; rm tag
    // TAG-DAG: a send to rank 0, 0 bytes with tag 0
    // TAG-DAG: a send to rank 0, 0 bytes with tag 1
    // TAG-DAG: divergence.c:[[@LINE+1]]
    MPI_Send(NULL, 0, MPI_INT, 0, file_exists("tag"), MPI_COMM_WORLD);

    numbers[4999] = file_exists("data");
    // RUN: touch data; %status 67 partrace replay 2>&1 | FileCheck %s --check-prefix=DATA; rm data
    // DATA-DAG: other data
    // DATA-DAG: divergence.c:[[@LINE+1]]
    MPI_Send(numbers, 5000, MPI_INT, 0, 0, MPI_COMM_WORLD);

    // RUN: touch padding; partrace replay 2>&1 | count 0
    memset(pairs, file_exists("padding"), sizeof pairs);
    pairs[0].letter = pairs[1].letter = 'a';
    pairs[0].number = 0;
    pairs[1].number = file_exists("member");
    // RUN: touch member; %status 67 partrace replay 2>&1 | FileCheck %s --check-prefix=MEMBER; rm member
    // MEMBER: divergence.c:[[@LINE+1]]
    MPI_Send(pairs, 2, pair, 0, 0, MPI_COMM_WORLD);

    // Stands for a buffer that is only partly filled.
    int on_stack[2] = {1, file_exists("stack")};
    // RUN: touch stack; partrace replay 2>&1 | FileCheck %s --check-prefix=STACK
    // STACK: MPI_Send{{.*}}uninitialised
    MPI_Send(on_stack, 2, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
