// A race that ends in a crash ends in the same crash, whatever its kind and whoever handles it.
// RUN: %pclang -O2 -g %s -o app
// RUN: %replays --status 139 -- ./app null
// RUN: %replays --status 134 -- ./app abort
// RUN: %replays --status 139 -- ./app overflow
// RUN: %replays --status 139 -- ./app pointer
// RUN: %replays --status 139 -- ./app reraise | FileCheck %s --check-prefix=HANDLED
// RUN: %replays --status 3 -- ./app jump | FileCheck %s --check-prefix=HANDLED
// RUN: %replays --status 5 -- ./app exit
// RUN: %replays --status 134 -- ./app handled-abort | FileCheck %s --check-prefix=HANDLED
// RUN: partrace info replays-8/trace-1 | grep 'crashed with SIGABRT'
// HANDLED: handled
// RUN: partrace info replays-5/trace-1 | FileCheck %s
// CHECK: SIGSEGV
// CHECK: #0 {{.*}}fail {{.*}}faults.c
#include "../Inputs/team.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned shared, steps;
static int *volatile nowhere;
static void (*volatile no_function)(void);
static char kind;
static sigjmp_buf recovery;

static void on_fault(int number) {
  dprintf(STDOUT_FILENO, "handled at %08x\n", shared);
  if (kind == 'j')
    siglongjmp(recovery, 1);
  if (kind == 'h')
    return;
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static unsigned descend(unsigned depth) {
  volatile char frame[4000] = {1};
  return depth ? descend(depth + 1) + frame[depth % 4000] : 0;
}

__attribute__((noinline)) static void fail(void) {
  if (kind == 'a' || kind == 'h')
    abort();
  if (kind == 'e')
    exit(5);
  if (kind == 'o')
    shared = descend(1);
  if (kind == 'p')
    no_function();
  *nowhere = 1;
}

static void work(int me) {
  for (; me; steps++)
    mix(&shared, me);
  if (sigsetjmp(recovery, 1)) {
    dprintf(STDOUT_FILENO, "recovered at %08x\n", shared);
    _exit(3);
  }
  for (int round = 0; round < 20 || steps < 1000; round++)
    dprintf(STDOUT_FILENO, "%08x\n", shared);
  fail();
}

int main(int argc, char **argv) {
  kind = argv[argc - 1][0];
  if (kind == 'r' || kind == 'j')
    (void)signal(SIGSEGV, on_fault);
  if (kind == 'h')
    (void)signal(SIGABRT, on_fault);
  run_team(3, work);
}
