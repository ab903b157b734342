// Helper commands are not run again, however they are started, and their results come back.
// RUN: %pclang -O2 -D_GNU_SOURCE %s -o app && %replays --records 1 -- ./app 2>errors >recorded
// RUN: FileCheck %s <recorded && not grep warning errors
// CHECK: system 3
// CHECK: popen read {{[0-9]+}}, status 4, wrote with status 5
// CHECK: spawn 6, missing 2
// CHECK: exec failed with 2, then 7; vfork 8
// CHECK: child sent {{[0-9]+}}
// CHECK: traced helper 9
// RUN: grep -c ran marker && rm marker && partrace replay replays-1/trace-1 | diff - recorded
// RUN: test ! -e marker
//
// A traced helper records inside its parent's trace.
// RUN: partrace info replays-1/trace-1/rank-0.children/helper-* | grep 'status 9'
// RUN: ./app && test "$(ls partrace | xargs)" = 'app-1 latest'
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN_AND "echo ran >> marker; "

static int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

// NOLINTBEGIN(cert-env33-c, clang-analyzer-*, *-vfork): these calls are what is tested
static void use_shell(void) {
  printf("system %d\n", WEXITSTATUS(system(RUN_AND "exit 3")));
  char line[32] = "";
  FILE *reader = popen(RUN_AND "printf %d $$; exit 4", "r");
  FILE *writer = popen(RUN_AND "exit $(cat)", "w");
  (void)fgets(line, sizeof line, reader);
  (void)fputs("5", writer);
  int read_status = WEXITSTATUS(pclose(reader));
  printf("popen read %s, status %d, wrote with status %d\n", line, read_status, WEXITSTATUS(pclose(writer)));
}

static void spawn_and_exec(void) {
  pid_t child = 0;
  posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", RUN_AND "exit 6", NULL}, environ);
  int status = status_of(child);
  printf("spawn %d, missing %d\n", status,
         posix_spawn(&child, "none", NULL, NULL, (char *[]){"", NULL}, NULL));

  execlp("no-such-command", "", NULL);
  printf("exec failed with %d, ", errno);
  if ((child = fork()) == 0)
    execlp("sh", "sh", "-c", RUN_AND "exit 7", NULL);
  printf("then %d; ", status_of(child));
  if ((child = vfork()) == 0)
    execl("/bin/sh", "sh", "-c", RUN_AND "exit 8", NULL);
  printf("vfork %d\n", status_of(child));
}

static void talk_to_child(void) {
  int ends[2];
  pid_t sent = 0;
  (void)fflush(stdout);
  if (pipe(ends) == 0 && fork() == 0) {
    (void)fputs("ran\n", fopen("marker", "a"));
    sent = getpid();
    exit(write(ends[1], &sent, sizeof sent) < 0);
  }
  if (read(ends[0], &sent, sizeof sent) > 0 && status_of(sent) == 0)
    printf("child sent %d\n", sent);
}

int main(int argc, char **argv) {
  if (argv[argc - 1][0] == 'h')
    return 9;
  use_shell();
  spawn_and_exec();
  talk_to_child();
  printf("traced helper %d\n", WEXITSTATUS(system("./app helper")));
}
// NOLINTEND(cert-env33-c, clang-analyzer-*, *-vfork)
