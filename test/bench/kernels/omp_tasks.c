// OpenMP tasks of two kinds: a wavefront of alignment tiles with dependences, and a recursive search.
#include "kernel.h"

#include <omp.h>

enum { LENGTH = 4096, TILE = 128, TILES = LENGTH / TILE, QUEENS = 11, TASK_ROWS = 3, ROUNDS = 28 };
static char sequences[2][LENGTH];
static int scores[LENGTH + 1][LENGTH + 1];

static int larger(int a, int b) { return a > b ? a : b; }

static void align_tile(long top, long left) {
  for (long y = top + 1; y <= top + TILE; y++)
    for (long x = left + 1; x <= left + TILE; x++) {
      int match = scores[y - 1][x - 1] + (sequences[0][y - 1] == sequences[1][x - 1] ? 2 : -1);
      scores[y][x] = larger(larger(match, 0), larger(scores[y - 1][x], scores[y][x - 1]) - 1);
    }
}

static void align(void) {
  char done[TILES + 1][TILES + 1];
  (void)done;
  for (long y = 0; y < TILES; y++)
    for (long x = 0; x < TILES; x++) {
#pragma omp task depend(in : done[y][x + 1], done[y + 1][x]) depend(out : done[y + 1][x + 1])
      align_tile(y * TILE, x * TILE);
    }
#pragma omp taskwait
}

struct board {
  signed char columns[QUEENS];
};

static int is_safe(const struct board *board, int row, int column) {
  for (int above = 0; above < row; above++)
    if (board->columns[above] == column || abs(board->columns[above] - column) == row - above)
      return 0;
  return 1;
}

static long count_solutions(struct board *board, int row) {
  if (row == QUEENS)
    return 1;
  long counts[QUEENS] = {0};
  for (int column = 0; column < QUEENS; column++) {
    if (!is_safe(board, row, column))
      continue;
    board->columns[row] = (signed char)column;
    if (row >= TASK_ROWS) {
      counts[column] = count_solutions(board, row + 1);
    } else {
      struct board copy = *board;
#pragma omp task firstprivate(copy) shared(counts)
      counts[column] = count_solutions(&copy, row + 1);
    }
  }
  if (row < TASK_ROWS) {
#pragma omp taskwait
  }
  long total = 0;
  for (int column = 0; column < QUEENS; column++)
    total += counts[column];
  return total;
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  omp_set_num_threads(thread_count);
  uint64_t seed = 1;
  for (long i = 0; i < 2L * LENGTH; i++)
    sequences[i % 2][i / 2] = (char)(next_random(&seed) % 4);
  long solutions = 0;
#pragma omp parallel
#pragma omp single
  for (long round = 0; round < scaled(ROUNDS); round++) {
    align();
    solutions = count_solutions(&(struct board){0}, 0);
  }
  printf("score %d, %ld solutions\n", scores[LENGTH][LENGTH], solutions);
}
