// Free large blocks do not raise the peak of memory, and one that is a little too large is used again.
// RUN: %pclang -O2 -fno-builtin %s -o app && ./app > out && FileCheck %s < out && partrace replay | diff out -
// CHECK: used again: 1
// CHECK: zeroed: 1
// CHECK: resident blocks: {{[12]$}}
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SIZES = 12, PAGE = 4096 };

static int is_resident(uintptr_t address) {
  unsigned char state = 0;
  return mincore((void *)(address / PAGE * PAGE), PAGE, &state) == 0 && state & 1;
}

int main(void) {
  uintptr_t blocks[SIZES];
  size_t size = 1 << 19;
  for (int i = 0; i < SIZES; i++) {
    size += size / 4;
    void *block = memset(malloc(size), 1, size);
    blocks[i] = (uintptr_t)block;
    free(block);
  }
  int resident = 0;
  for (int i = 0; i < SIZES; i++)
    resident += is_resident(blocks[i] + (size_t)2 * PAGE);

  char *smaller = calloc(size * 3 / 4, 1);
  char *released = calloc(1 << 20, 1);
  printf("used again: %d\n", (uintptr_t)smaller == blocks[SIZES - 1]);
  printf("zeroed: %d\n", !memchr(smaller, 1, size * 3 / 4) && !memchr(released, 1, 1 << 20));
  printf("resident blocks: %d\n", resident);
  free(smaller);
  free(released);
}
