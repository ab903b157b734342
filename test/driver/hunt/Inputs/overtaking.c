// Rank 1 sends to rank 0, and only then lets rank 2 do the same. Rank 0 wrongly counts on that order.
// The argument says how it receives. With "legal" it counts only on the order of one sender's messages.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int receive_first(const char *how) {
  int values[3] = {0};
  int index = 0;
  MPI_Request requests[2];
  MPI_Status status;
  if (!strcmp(how, "waitany")) {
    MPI_Irecv(&values[0], 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&values[1], 1, MPI_INT, 2, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[!index], MPI_STATUS_IGNORE);
    return values[index];
  }
  status.MPI_SOURCE = MPI_ANY_SOURCE;
  if (!strcmp(how, "probe"))
    MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
  MPI_Recv(&values[0], 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(&values[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return values[0];
}

static void exchange_in_order(int rank) {
  int expected[3] = {0};
  for (int round = 0; round < (rank ? 20 : 40); round++) {
    int value = round;
    MPI_Status status;
    if (rank)
      MPI_Send(&value, 1, MPI_INT, 0, round % 3, MPI_COMM_WORLD);
    else if (MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status) ||
             value != expected[status.MPI_SOURCE]++)
      abort();
  }
}

int main(int count, char **arguments) {
  int rank = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(arguments[1], "legal")) {
    exchange_in_order(rank);
  } else if (rank == 1) {
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
  } else if (rank == 2) {
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(5000);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  } else if (receive_first(arguments[1]) != 1) {
    MPI_Abort(MPI_COMM_WORLD, 3);
  }
  MPI_Finalize();
}
