// A two-dimensional FFT: each thread transforms its rows, and blocked transposes exchange everything.
#include "kernel.h"

#include <math.h>

enum { LOG_SIDE = 10, SIDE = 1 << LOG_SIDE, PITCH = SIDE + 4, TILE = 8, TRANSFORMS = 64 };

struct point {
  double re;
  double im;
};

static struct point *image, *transposed, roots[SIDE / 2];
static int reversed[SIDE];

static void transform_row(struct point *row) {
  for (int i = 0; i < SIDE; i++)
    if (i < reversed[i]) {
      struct point kept = row[i];
      row[i] = row[reversed[i]];
      row[reversed[i]] = kept;
    }
  for (long half = 1, stride = SIDE / 2; half < SIDE; half *= 2, stride /= 2)
    for (struct point *low = row; low < row + SIDE; low += 2 * half)
      for (long k = 0; k < half; k++) {
        struct point root = roots[k * stride];
        struct point *high = &low[half + k];
        struct point turned = {high->re * root.re - high->im * root.im,
                               high->re * root.im + high->im * root.re};
        *high = (struct point){low[k].re - turned.re, low[k].im - turned.im};
        low[k] = (struct point){low[k].re + turned.re, low[k].im + turned.im};
      }
}

static void transpose(struct point *to, const struct point *from, long first, long end) {
  double scale = 1 / sqrt(SIDE);
  for (long top = first; top < end; top += TILE)
    for (long left = 0; left < SIDE; left += TILE)
      for (long y = top; y < top + TILE; y++)
        for (long x = left; x < left + TILE; x++)
          to[y * PITCH + x] = (struct point){scale * from[x * PITCH + y].re, scale * from[x * PITCH + y].im};
}

static void work(int me) {
  long first = share_start(SIDE / TILE, me) * TILE;
  long end = share_start(SIDE / TILE, me + 1) * TILE;
  for (long pass = 0; pass < 2 * scaled(TRANSFORMS); pass++) {
    struct point *from = pass % 2 ? transposed : image;
    for (long y = first; y < end; y++)
      transform_row(&from[y * PITCH]);
    barrier();
    transpose(pass % 2 ? image : transposed, from, first, end);
    barrier();
  }
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  image = allocate((size_t)SIDE * PITCH, sizeof *image);
  transposed = allocate((size_t)SIDE * PITCH, sizeof *transposed);
  uint64_t seed = 1;
  for (long i = 0; i < (long)SIDE * PITCH; i++)
    image[i].re = next_fraction(&seed);
  for (int i = 0; i < SIDE / 2; i++)
    roots[i] = (struct point){cos(2 * M_PI * i / SIDE), -sin(2 * M_PI * i / SIDE)};
  for (int i = 1; i < SIDE; i++)
    reversed[i] = reversed[i / 2] / 2 + i % 2 * SIDE / 2;
  run_team(work);
  printf("point %.9f\n", image[PITCH + 1].re);
}
