// Mappings, the break, reused heap blocks, and stacks of the program's own making have their recorded
// addresses and contents, although threads race and a library maps what it likes.
// RUN: %pclang -O2 -D_GNU_SOURCE %s -o app && %replays -- ./app 2>errors | FileCheck %s
// RUN: not grep warning errors
// CHECK: faults 0
//
// An access that races with munmap crashes at the same moment.
// RUN: %replays --status 139 -- ./app unmap
#include "../Inputs/team.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, STACK = 128 * 1024 };

static volatile unsigned seen;
static _Atomic unsigned faults;
static unsigned *_Atomic passed_on;

static void *map(void *address, size_t size, int flags) {
  return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static void juggle(int me) {
  for (size_t round = 1; round < 40; round++) {
    char *pages = map(NULL, round * PAGE, 0);
    pages[0] = pages[round * PAGE - 1] = 7;
    pages = mremap(pages, round * PAGE, 2 * round * PAGE, MREMAP_MAYMOVE);
    faults += pages[0] != 7 || map(pages, PAGE, MAP_FIXED) != pages || pages[0] != 0;
    faults += madvise(pages, 2 * round * PAGE, MADV_FREE) || mprotect(pages, PAGE, PROT_READ);
    faults += munmap(pages, 2 * round * PAGE) || map(NULL, 0, 0) != MAP_FAILED;
    char *again = map(pages, PAGE, 0);
    char *more = sbrk(100);
    more[99] = again[0] = 1;
    unsigned *block = malloc(round % 2 ? 64 : 200000);
    mix(&seen, (uintptr_t)pages / PAGE + (uintptr_t)again / PAGE + (uintptr_t)more +
                   ((volatile unsigned *)block)[3]);
    block[3] = seen + me;
    free(__c11_atomic_exchange(&passed_on, block, __ATOMIC_SEQ_CST));
  }
}

static void attach_segment(void) {
  int segment = shmget(IPC_PRIVATE, PAGE, 0600);
  int *cell = shmat(segment, NULL, 0);
  *cell = 5;
  faults += shmdt(cell);
  cell = shmat(segment, NULL, 0);
  faults += shmctl(segment, IPC_RMID, NULL) || *cell != 5;
  mix(&seen, (uintptr_t)cell / PAGE + segment);
}

static _Thread_local ucontext_t scheduler, coroutine;

static void yield_often(void) {
  for (int round = 0;; round++) {
    mix(&seen, (uintptr_t)&round);
    swapcontext(&coroutine, &scheduler);
  }
}

static void *schedule(void *unused) {
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
  makecontext(&coroutine, yield_often, 0);
  for (int round = 0; round < 300; round++) {
    mix(&seen, (uintptr_t)&round + pthread_self());
    swapcontext(&scheduler, &coroutine);
  }
  return unused;
}

static void use_own_stacks(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, i ? map(NULL, STACK, MAP_STACK) : valloc(32768), i ? STACK : 32768);
    faults += pthread_create(&threads[i], &attributes, schedule, NULL);
  }
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}

static volatile unsigned *doomed;

static void race_with_munmap(int me) {
  for (unsigned round = 0; me; round++)
    if (++*doomed % 64 == 0 && printf("%d at %u\n", getpid(), round))
      (void)fflush(stdout);
  while (*doomed < 200) {
  }
  munmap((void *)doomed, PAGE);
}

int main(int argc, char **argv) {
  doomed = map(NULL, PAGE, 0);
  run_team(argv[argc - 1][0] == 'u' ? 2 : 3, argv[argc - 1][0] == 'u' ? race_with_munmap : juggle);
  attach_segment();
  use_own_stacks();
  printf("faults %u, seen %08x\n", faults, seen);
}
