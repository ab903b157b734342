// Clocks, ids, entropy and the shared generators.
// RUN: %pclang -O2 %s -o program
// RUN: %replays --records 2 -- ./program | FileCheck %s
#define _GNU_SOURCE
#include "../Inputs/team.h"
#include "../files/Inputs/show.h"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SHOW_FILLED(type, call)                                                                              \
  do {                                                                                                       \
    static type filled;                                                                                      \
    SHOW(call);                                                                                              \
    SHOW(checksum(&filled, sizeof filled));                                                                  \
  } while (0)

static void draw(int thread) {
  static unsigned seed;
  static unsigned short seeds[3];
  volatile unsigned hash = 0;
  for (int i = 0; i < 5000; i++)
    mix(&hash, random() + lrand48() + rand_r(&seed) + nrand48(seeds));
  printf("thread %d, id %d, drew %x\n", thread, gettid(), hash);
}

int main(void) {
  SHOW_FILLED(struct timespec, clock_gettime(CLOCK_THREAD_CPUTIME_ID, &filled));
  // CHECK: clock_gettime(999, &filled) = -1 EINVAL
  SHOW_FILLED(struct timespec, clock_gettime(999, &filled));
  SHOW_FILLED(struct timeval, gettimeofday(&filled, NULL));
  SHOW_FILLED(struct tms, times(&filled));
  SHOW_FILLED(struct rusage, getrusage(RUSAGE_SELF, &filled));
  SHOW_FILLED(struct sysinfo, sysinfo(&filled));
  SHOW_FILLED(struct utsname, uname(&filled));
  SHOW_FILLED(cpu_set_t, sched_getaffinity(0, sizeof filled, &filled));
  // CHECK: getrandom(&filled, sizeof filled, 0) = 40000
  SHOW_FILLED(struct { char bytes[40000]; }, getrandom(&filled, sizeof filled, 0));
  SHOW(time(NULL) + clock() + usleep(100));
  SHOW(getpid() + getppid());
  SHOW(checksum((void *)getauxval(AT_RANDOM), 16));
  // CHECK: {{^}}./program
  puts((char *)getauxval(AT_EXECFN));
  // CHECK: clock_getcpuclockid(getpid(), &filled) = 0
  SHOW_FILLED(clockid_t, clock_getcpuclockid(getpid(), &filled));
  SHOW_FILLED(struct rlimit, prlimit(getpid(), RLIMIT_STACK, NULL, &filled));
  SHOW_FILLED(struct sched_param, sched_getparam(getpid(), &filled));
  SHOW(sched_getcpu() + get_nprocs() + sysconf(_SC_AVPHYS_PAGES));
  srandom(arc4random());
  // CHECK-COUNT-3: drew
  run_team(3, draw);
}
