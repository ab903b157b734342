// A handler unprotects the page that faulted and returns, while a timer's signals arrive. Threads come later.
// RUN: %pclang -O2 %s -o app && %replays -- ./app 2>errors | FileCheck %s
// RUN: not grep warning errors
// CHECK: faults 400
#include "../Inputs/team.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

static volatile unsigned shared, faults;

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE);
  if (faults++ % 100 == 0)
    printf("%d at %p\n", getpid(), info->si_addr);
}

static void on_timer(int number) { mix(&shared, number + faults); }

static void work(int me) {
  for (int i = 0; i < 3; i++)
    printf("%d sees %08x\n", me, shared++);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  (void)signal(SIGALRM, on_timer);
  volatile char *pages = mmap(NULL, 2L * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ualarm(200, 200);
  for (int round = 0; round < 200; round++) {
    pages[0] = pages[PAGE] = 1;
    mprotect((void *)pages, 2L * PAGE, PROT_NONE);
  }
  ualarm(0, 0);
  run_team(2, work);
  printf("faults %u, hash %08x\n", faults, shared);
}
