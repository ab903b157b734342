// A token goes from rank 0 to 1 to 2, in a large message. Then the job ends as its argument says: crash,
// deadlock, abort or well.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TOKEN_SIZE = 100000, TAG = 5 };

int token[TOKEN_SIZE];
int rank;
int *volatile nowhere;

__attribute__((noinline)) void say(const char *text) {
  printf("rank %d %s %d\n", rank, text, token[0]);
  fflush(stdout);
}

int main(int count, char **arguments) {
  const char *ending = count > 1 ? arguments[1] : "well";
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  token[0] = getpid(); // the first token
  say("starts");
  if (rank > 0)
    MPI_Recv(token, TOKEN_SIZE, MPI_INT, MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  say("has");
  if (rank < 2)
    MPI_Send(token, TOKEN_SIZE, MPI_INT, rank + 1, TAG, MPI_COMM_WORLD);
  say("passed");
  MPI_Barrier(MPI_COMM_WORLD);
  say("met");
  if (strcmp(ending, "deadlock") == 0 && rank < 2) {
    alarm(1);
    MPI_Recv(token, 1, MPI_INT, 1 - rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // deadlocks
  }
  if (strcmp(ending, "well") != 0 && rank == 2)
    usleep(200 * 1000);
  if (strcmp(ending, "crash") == 0 && rank == 2)
    *nowhere = 1; // crashes
  if (strcmp(ending, "abort") == 0 && rank == 2)
    MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
