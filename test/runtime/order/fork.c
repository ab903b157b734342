// A forked child neither waits for its parent's threads nor writes to its log, and fork is named.
// RUN: %pclang -O2 %s -o app && ./app 2>errors | FileCheck %s
// CHECK: children ended well: 20
// RUN: FileCheck %s --check-prefix=WARNING < errors
// WARNING: fork is not replayable
// RUN: partrace dump > events && not grep only_in_child events
// RUN: partrace info | grep 'exited with status 0'
#include "../Inputs/team.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned shared, is_done, successes;

__attribute__((noinline)) static void only_in_child(int me) {
  for (int i = 0; i < 100000; i++)
    mix(&shared, me);
  free(malloc(100000));
}

static void work(int me) {
  while (me && !is_done)
    mix(&shared, me);
  for (int i = 0; !me && i < 20; i++) {
    int status = 1;
    if (fork() == 0) {
      only_in_child(0);
      exit(0);
    }
    wait(&status);
    successes += status == 0;
  }
  is_done = 1;
}

int main(void) {
  run_team(3, work);
  printf("children ended well: %u\n", successes);
}
