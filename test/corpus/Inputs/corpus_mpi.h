// The further prefix of the corpus's MPI programs. A program may define LEVEL before it uses these.
#ifndef CORPUS_MPI_H
#define CORPUS_MPI_H

#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LEVEL = MPI_THREAD_SINGLE, CELLS = 4 };

// Heads a body that runs between the start and the end of MPI.
#define MPI_MAIN                                                                                             \
  static void body(int rank, int size);                                                                      \
  int main(void) {                                                                                           \
    int granted, rank, size;                                                                                 \
    MPI_Init_thread(NULL, NULL, LEVEL, &granted);                                                            \
    MPI_Comm_rank(WORLD, &rank);                                                                             \
    MPI_Comm_size(WORLD, &size);                                                                             \
    body(rank, size);                                                                                        \
    return MPI_Finalize();                                                                                   \
  }                                                                                                          \
  static void body(int rank, int size)

// The same, with a window of CELLS ints on each rank.
#define MPI_WINDOW_MAIN                                                                                      \
  static void use_window(int rank, int *cells, MPI_Win window);                                              \
  MPI_MAIN {                                                                                                 \
    int *cells;                                                                                              \
    MPI_Win window;                                                                                          \
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &window);           \
    memset(cells, 0, CELLS * sizeof *cells);                                                                 \
    MPI_Barrier(WORLD);                                                                                      \
    use_window(rank, cells, window);                                                                         \
    MPI_Win_free(&window);                                                                                   \
  }                                                                                                          \
  static void use_window(int rank, int *cells, MPI_Win window)

#endif
