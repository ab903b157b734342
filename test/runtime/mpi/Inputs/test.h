// What the MPI tests share.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Sleeps for a random time, also in replay, so that a replay cannot be right by luck.
void jitter(void);
// An input that is not recorded.
int file_exists(const char *path);

static int rank;
static int size;
static _Thread_local unsigned hash;

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline _Noreturn void fail(const char *condition, int line) {
  fprintf(stderr, "rank %d, line %d: %s does not hold\n", rank, line, condition);
  _Exit(99);
}

static inline void mix(long value) { hash = (hash * 31) + (unsigned)value; }

static inline void mix_status(const MPI_Status *status) {
  int bytes;
  int cancelled;
  MPI_Get_count(status, MPI_BYTE, &bytes);
  MPI_Test_cancelled(status, &cancelled);
  mix(status->MPI_SOURCE);
  mix(status->MPI_TAG);
  mix(bytes);
  mix(cancelled);
}

static inline int has_argument(char **arguments, const char *word) {
  while (*++arguments)
    if (strcmp(*arguments, word) == 0)
      return 1;
  return 0;
}

// The argument `multiple` asks for MPI_THREAD_MULTIPLE, under which the wrappers work differently.
static inline void start(char **arguments) {
  int wanted = has_argument(arguments, "multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
  int provided;
  MPI_Init_thread(NULL, NULL, wanted, &provided);
  REQUIRE(provided == wanted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
}

// Ends a part of a test: rank 0 prints a hash of what all ranks have seen.
static inline void report(const char *part) {
  static unsigned own; // replay insists on the data of a global
  unsigned all;
  own = hash;
  MPI_Reduce(&own, &all, 1, MPI_UNSIGNED, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%s %08x\n", part, all);
  fflush(stdout);
  MPI_Barrier(MPI_COMM_WORLD);
}
