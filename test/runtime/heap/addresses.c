// Blocks that threads pass around, stacks and code have their recorded addresses.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: faults 0
#include "../Inputs/team.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static _Atomic(unsigned char *) slots[16];
static _Atomic int faults;
static unsigned seen[4];

static unsigned char *allocate(unsigned choice, size_t size) {
  void *block = NULL;
  size_t alignment = (size_t)16 << choice % 9;
  switch (choice % 4) {
  case 0:
    return malloc(size);
  case 1:
    block = calloc(size, 1);
    faults += ((char *)block)[0] || ((char *)block)[size - 1];
    return block;
  case 2:
    faults += posix_memalign(&block, alignment, size) || (uintptr_t)block % alignment;
    return block;
  default:
    block = memset(malloc(size / 2), 7, size / 2);
    unsigned char *grown = realloc(block, size);
    if (!grown)
      abort();
    faults += grown[size / 2 - 1] != 7;
    return grown;
  }
}

static void work(int me) {
  mix(&seen[me], (uintptr_t)&me);
  for (unsigned i = 0; i < 3000; i++) {
    size_t size = i % 1000 == 999 ? (size_t)40 << 20 : 2 + (i * 7919 + me) % (i % 20 ? 300 : 200000);
    unsigned char *block = allocate(i + me, size);
    faults += malloc_usable_size(block) < size || (uintptr_t)block % 16;
    block[0] = block[size - 1] = 1;
    mix(&seen[me], (uintptr_t)block >> 4);
    free(atomic_exchange(&slots[i % 16], block));
  }
}

int main(void) {
  int local = 0;
  run_team(4, work);
  printf("faults %d at %p %p %p: %08x %08x %08x %08x\n", faults, (void *)&local, (void *)main, (void *)stdout,
         seen[0], seen[1], seen[2], seen[3]);
}
