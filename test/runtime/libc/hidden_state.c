// Races on the C library's static results replay, as do its own messages, also under a storm of signals.
// RUN: %pclang -O1 %s -o program
// RUN: %replays --records 2 -- ./program | FileCheck %s
#define _GNU_SOURCE
#include "../Inputs/team.h"
#include "../files/Inputs/show.h"

#include <err.h>
#include <error.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile unsigned ticks;

static void tick(int signal) { ticks += signal; }

static void race(int thread) {
  static char lines[3][16];
  volatile unsigned hash = 0;
  for (int i = 0; i < 60; i++) {
    strcpy(lines[thread], "a b c d e f");
    for (char *word = strtok(lines[thread], " "); word; word = strtok(NULL, " "))
      mix(&hash, (uintptr_t)word + sched_yield());
    const struct tm *fields = gmtime(&(time_t){thread * 100000000L});
    const char *text = ctime(&(time_t){thread});
    sched_yield();
    mix(&hash, fields->tm_year + text[18] + ticks);
    FILE *file = fopen("/dev/null", "r");
    mix(&hash, (uintptr_t)file);
    (void)fclose(file);
    warnx("thread %d", thread);
    error(0, ENOENT, "round %d", i);
    (void)fprintf(i % 2 ? stderr : stdout, "%x\n", hash);
  }
  char *label = NULL;
  size_t size = 0;
  FILE *memory = open_memstream(&label, &size);
  REQUIRE(fputs("hash", memory) >= 0 && fclose(memory) == 0 && size == 4);
  char *summary = NULL;
  REQUIRE(asprintf(&summary, "%s %x %p", label, hash, label) > 0);
  free(label);
  (void)fprintf(stderr, "%s at %p\n", summary, summary);
  free(summary);
}

int main(void) {
  REQUIRE(dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
  (void)signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  // CHECK-COUNT-3: hash {{.*}} at 0x
  run_team(3, race);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

  char line[] = ",,one,two;;three";
  char *rest = NULL;
  // CHECK: one|two||three|
  printf("%s|", strtok_r(line, ",", &rest));
  for (const char *field = NULL; (field = strsep(&rest, ";"));)
    printf("%s|", field);
}
