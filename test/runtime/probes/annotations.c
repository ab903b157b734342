// What <partrace.h> puts into a trace, and that a replay repeats the run and can stop at each event.
// RUN: %pclang -O2 -Wall -Wextra -Wpedantic -Werror %s -o program
// RUN: %replays -- ./program
// RUN: ./program && %python %S/Inputs/show.py | FileCheck %s
// RUN: %pclangxx -xc++ -O0 %s -o program++ && ./program++ && %python %S/Inputs/show.py | FileCheck %s
// RUN: event=$(partrace dump | awk '/ mark / && !found++ { for (i = 1; i <= NF; i++) if ($i ~ /^0\.[0-9]:/) print $i }')
// RUN: partrace replay --stop-at $event | grep "Stopped at event $event"
// RUN: rm -r partrace && PARTRACE_OPTIONS=record=0 ./program && test ! -e partrace

// Without the flag nothing is left, and the arguments are still evaluated.
// RUN: pclang -O2 -Wall -Wextra -Wpedantic -Werror %s -o plain && ./plain && test ! -e partrace
// RUN: pclang -O0 -S %s -o - | not grep -e 'partrace_' -e 'outer'

// CHECK-DAG: thread 0 is the chief
// CHECK-DAG: thread 1 is first worker
// CHECK-DAG: thread 2 is naïve "second"
// CHECK-DAG: 0.0: outer( inner( ) ) residual=0.25 residual=-3
// CHECK-DAG: 0.1: step 0( here ) step 1( here )
// CHECK-DAG: 0.2: step 0( here ) step 1( here )
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <math.h>
#include <partrace.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static volatile unsigned shared;

static void *work(void *name) {
  if (name)
    partrace_thread_name((const char *)name);
  for (int step = 0; step < 2; step++) {
    char text[16];
    snprintf(text, sizeof text, "step %d", step);
    partrace_begin(text);
    for (int i = 0; i < 100000; i++)
      shared = shared * 3 + 1;
    partrace_mark("here");
    partrace_end();
  }
  return name;
}

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *work_once_named(void *unused) {
  pthread_mutex_lock(&gate);
  pthread_mutex_unlock(&gate);
  return work(unused);
}

int main(void) {
  static char second[] = "naïve \"second\"";
  int evaluated = 0;
  char name[16] = "";
  pthread_t threads[2];
  partrace_end(); // there is nothing to end
  pthread_setname_np(pthread_self(), "the chief");
  partrace_begin("outer");
  pthread_mutex_lock(&gate);
  pthread_create(&threads[0], NULL, work_once_named, NULL);
  int error = pthread_setname_np(threads[0], "first worker");
  pthread_getname_np(threads[0], name, sizeof name);
  pthread_mutex_unlock(&gate);
  partrace_begin("inner");
  pthread_create(&threads[1], NULL, work, second);
  partrace_end();
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  partrace_end();
  partrace_counter("residual", ++evaluated / 4.0);
  partrace_counter("residual", NAN);
  partrace_counter("residual", -3);
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  printf("%u %d %s %ld\n", shared, error, name, now.tv_nsec);
  return evaluated != 1;
}
