// What a helper prints comes back in its place, wherever the program's output went, or the replay says
// otherwise.
// RUN: %pclang -O2 -D_GNU_SOURCE %s -o app
// RUN: ./app all >file 2>file.errors && partrace replay >again 2>again.errors
// RUN: cmp file again && cmp file.errors again.errors && FileCheck %s <again && grep 'to stderr' again.errors
// CHECK:      before
// CHECK-NEXT: system {{[0-9]+}}
// CHECK-NEXT: read {{[0-9]+}} from the helper's file
// CHECK-NEXT: popen {{[0-9]+}}
// CHECK-NEXT: spawn {{[0-9]+}}
// CHECK-NEXT: exec {{[0-9]+}}
// CHECK-NEXT: 4 SIGCHLD, then no child
// CHECK:      {{^}}30000{{$}}
// RUN: ./app all 2>&1 | cat >piped && partrace replay 2>&1 | cmp - piped
// RUN: ./app threads | cat >piped && partrace replay | cmp - piped
//
// A helper that outlives the program loses nothing, and one whose reader has gone gets its signal.
// RUN: mkfifo gate && (./app '(cat gate; echo late) & echo early'; echo open >gate) | xargs | grep -x 'early open late'
// RUN: partrace replay 2>errors | grep -x early && grep 'not repeated.*the helper ran on' errors
// RUN: ./app 'yes; echo $? >status' | head -1 && grep -x 141 status
//
// RUN: python3 -c "import pty, sys; pty.spawn(sys.argv[1:])" ./app 'test -t 1 && echo on a terminal' true </dev/null | grep 'on a terminal'
// RUN: partrace replay 2>&1 | grep -c 'not repeated.*terminal' | grep -x 1
// RUN: mpirun -n 1 ./app 'test -t 1 && echo launched $$' >launched && grep launched launched
// RUN: partrace replay | cmp - launched
#include "../Inputs/team.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t children;

static void count_child(int number) { children += number == SIGCHLD; }

// NOLINTBEGIN(cert-env33-c, cert-err33-c, clang-analyzer-*): these calls are what is tested
static void start_each_way(void) {
  char line[32] = "";
  signal(SIGCHLD, count_child);
  puts("before");
  system("echo system $$; echo $$ to stderr >&2; echo $$ >written");
  fscanf(fopen("written", "r"), "%31s", line);
  unlink("written");
  printf("read %s from the helper's file\n", line);
  FILE *writer = popen("echo $(cat) $$", "w");
  fputs("popen", writer);
  pclose(writer);

  pid_t child = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnp(&child, "sh", &actions, NULL, (char *[]){"sh", "-c", "echo spawn $$ >&2", NULL}, environ);
  wait(NULL);
  if (fork() == 0)
    execlp("sh", "sh", "-c", "echo exec $$", NULL);
  wait(NULL);
  printf("%d SIGCHLD, then %s\n", children, wait(NULL) < 0 && errno == ECHILD ? "no child" : "a child");
  system("seq 30000");
}

static void race(int me) {
  for (int i = 0; i < 5; i++) {
    printf("thread %d\n", me);
    if (me)
      system("echo $$; echo again $$");
  }
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (strcmp(argv[1], "all") == 0)
    start_each_way();
  else if (strcmp(argv[1], "threads") == 0)
    run_team(3, race);
  else
    for (int i = 1; i < argc; i++)
      system(argv[i]);
}
// NOLINTEND(cert-env33-c, cert-err33-c, clang-analyzer-*)
