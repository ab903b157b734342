// A program that becomes another traced one replays to the end of the last. An untraced one is not run again.
// RUN: %pclang -O2 %s -o app && %replays --records 1 --status 4 -- ./app self self | FileCheck %s
// CHECK: 3 arguments
// CHECK: 2 arguments
// CHECK: 1 arguments
// RUN: ./app touch && rm marker && partrace replay 2>&1 | grep 'the next program was not recorded'
// RUN: test ! -e marker
#include "../Inputs/team.h"

#include <unistd.h>

static volatile unsigned shared;

static void work(int me) {
  for (int i = 0; i < 1000; i++)
    mix(&shared, me);
}

int main(int argc, char **argv) {
  run_team(2, work);
  printf("%d arguments in %d: %08x\n", argc, getpid(), shared);
  (void)fflush(stdout);
  if (argc > 1 && argv[1][0] == 't')
    execlp("touch", "touch", "marker", NULL);
  if (argc > 1)
    execv("/proc/self/exe", argv + 1);
  return 4;
}
