// A hash of who did what in which order, and checks that hold in every schedule.
#ifndef OPENMP_TEST_H
#define OPENMP_TEST_H

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#define REQUIRE(condition) require(condition, __LINE__, #condition)

static inline void require(int holds, int line, const char *condition) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s is false\n", line, condition);
  abort();
}

static volatile unsigned trail;

// Races on purpose. Now and then it lets another thread have the core.
static inline void mark(long what) {
  trail = trail * 31 + (unsigned)(what * 8 + omp_get_thread_num());
  if (what % 16 == 3)
    sched_yield();
}

static inline void report(const char *name) { printf("%s %08x\n", name, trail); }

#endif
