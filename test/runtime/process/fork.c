// Forked children replay from logs of their own: they start from the same memory although other threads were
// racing, run threads, fork again, print in their recorded order, and end as they did.
// RUN: %pclang -O2 %s -o app && %replays -- ./app 2>errors | FileCheck %s
// RUN: not grep warning errors
// CHECK-COUNT-3: child of 1 handlers saw
// CHECK: ended well 3
// CHECK: killed by 9, crashed with 11, last signal 17
// CHECK: outlived its parent
// RUN: partrace dump replays-1/trace-1 > events && not grep in_child events
// RUN: partrace dump replays-1/trace-1/rank-0.children/1 | grep in_child
//
// RUN: %replays -- ./app shared 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED-DAG: child wrote {{[1-9]}}
// SHARED-DAG: warning: memory shared between processes
#include "../Inputs/team.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned shared, is_done, handlers, successes, last_signal;

static void count_handler(void) { handlers++; }
static void note_signal(int number) { last_signal = number; }

__attribute__((noinline)) static void in_child(int me) {
  for (int i = 0; i < 2000; i++)
    mix(&shared, me + (uintptr_t)malloc(i));
}

static void *race_in_child(void *unused) {
  in_child(1);
  return unused;
}

static _Noreturn void be_child(void) {
  unsigned at_fork = shared;
  pthread_t other;
  pthread_create(&other, NULL, race_in_child, NULL);
  in_child(0);
  pthread_join(other, NULL);
  printf("child of %u handlers saw %08x, then %08x\n", handlers, at_fork, shared);
  exit(0);
}

static void fork_among_racers(int me) {
  while (me && !is_done) {
    mix(&shared, me);
    free(malloc(200000));
  }
  for (int i = 0; !me && i < 3; i++)
    if (fork() == 0)
      be_child();
  for (int status = 0; !me && wait(&status) > 0;)
    successes += status == 0;
  is_done = 1;
}

static void print_at_once(void) {
  (void)fflush(stdout);
  pid_t first = fork();
  pid_t second = fork();
  for (int i = 0; i < 20; i++) {
    printf("%d:%d ", getpid(), i);
    (void)fflush(stdout);
  }
  siginfo_t info;
  while (waitid(P_ALL, 0, &info, WEXITED) == 0) {
  }
  if (!first || !second)
    _exit(0);
}

static int signal_that_ended(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0)
    usleep(500);
  return WTERMSIG(status);
}

static void end_badly(void) {
  (void)signal(SIGCHLD, note_signal);
  pid_t victim = fork();
  while (victim == 0)
    mix(&shared, 1);
  pid_t crasher = fork();
  if (crasher == 0)
    (void)raise(SIGSEGV);
  int crash = signal_that_ended(crasher);
  kill(victim, SIGKILL);
  int killing = signal_that_ended(victim);
  printf("\nkilled by %d, crashed with %d, last signal %u\n", killing, crash, last_signal);
  (void)fflush(stdout);
}

static int share_memory(void) {
  pid_t *cell = mmap(NULL, sizeof *cell, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0)
    *cell = getpid();
  else if (wait(NULL) > 0)
    printf("child wrote %d\n", *cell);
  return 0;
}

int main(int argc, char **argv) {
  if (argv[argc - 1][0] == 's')
    return share_memory();
  pthread_atfork(NULL, NULL, count_handler);
  run_team(3, fork_among_racers);
  printf("ended well %u\n", successes);
  print_at_once();
  end_badly();
  if (daemon(1, 1) == 0)
    printf("%d outlived its parent\n", getpid());
}
