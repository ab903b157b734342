// With an argument, prints the CPU time of probes as JSON. Without, runs functions whose shares are known.
#include <partrace.h>
#include <stdio.h>
#include <time.h>

enum { REPEATS = 1000000, WORK = 100000, STEPS = 50 };

static volatile double value = 1;

static void compute(int count) {
  double own = value;
  for (int i = 0; i < count; i++)
    own = own * 1.0000001 + 1e-9;
  value = own;
}

__attribute__((noinline)) static void small(void) { compute(WORK); }
__attribute__((noinline)) static void medium(void) { compute(3 * WORK); }
__attribute__((noinline)) static void large(void) { compute(6 * WORK); }
__attribute__((noinline)) static void timed(void) { value = 1; }

__attribute__((noinline)) static void step(void) {
  small();
  medium();
  large();
}

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

#define MEASURE(name, statements)                                                                            \
  do {                                                                                                       \
    double start = read_clock(CLOCK_THREAD_CPUTIME_ID);                                                      \
    for (int i = 0; i < REPEATS; i++) {                                                                      \
      statements;                                                                                            \
    }                                                                                                        \
    printf("\"%s, ns\": %f,\n", name, (read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / REPEATS);              \
  } while (0)

int main(int count, char **arguments) {
  (void)arguments;
  for (int i = 0; count == 1 && i < STEPS; i++)
    step();
  if (count == 1)
    return 0;
  double start = read_clock(CLOCK_MONOTONIC);
  puts("{");
  MEASURE("A timed call", timed());
  MEASURE("A region", partrace_begin("region"); partrace_end());
  MEASURE("A mark", partrace_mark("mark"));
  MEASURE("A counter", partrace_counter("counter", i));
  double monitor = read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
  printf("\"The monitor at its fastest, %% of a core\": %f}\n",
         100 * monitor / (read_clock(CLOCK_MONOTONIC) - start));
}
