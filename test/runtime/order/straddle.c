// An access across two lines gets both at once: also across blocks, locks, and the wrap of the map.
// RUN: %pclang -O2 %s -o app && %replays -- ./app
#include "../Inputs/team.h"

#include <sys/mman.h>

typedef uint64_t unaligned __attribute__((aligned(1)));
enum { HALF = 256 * 1024 };
static char *middle;
static unsigned seen[4];

static void work(int me) {
  static const int borders[] = {0, 64, 4096, 128 * 1024, -64};
  for (unsigned i = 0; i < 60000; i++) {
    char *border = middle + borders[(i + seen[me]) % 5];
    if (me % 2)
      *(volatile unaligned *)(border - 3) += i * 0x0101010101010101;
    else
      border[(int)(i % 2) - 1]++;
    mix(&seen[me], *(volatile unaligned *)(border - 5) >> 24);
  }
}

int main(void) {
  const uintptr_t wrap = 0x7e0000000000;
  middle = (char *)mmap((void *)(wrap - HALF), (size_t)2 * HALF, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) +
           HALF;
  if (middle != (char *)wrap)
    return 1;
  run_team(4, work);
  printf("%08x %08x %08x %08x\n", seen[0], seen[1], seen[2], seen[3]);
}
