// A table that every thread reads and one of them then rewrites: the worst case for taking memory back.
#include "kernel.h"

enum { ENTRIES = 4096, ROUNDS = 200 };
static long table[ENTRIES];
static _Atomic long total;

static void work(int me) {
  long sum = 0;
  for (long round = 0; round < scaled(ROUNDS); round++) {
    if (me == round % thread_count)
      for (long i = 0; i < ENTRIES; i++)
        table[i * 61 % ENTRIES] += round;
    barrier();
    for (long i = 0; i < ENTRIES; i++)
      sum += table[i * 61 % ENTRIES];
    barrier();
  }
  total += sum;
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  run_team(work);
  printf("%ld accesses, total %ld\n", scaled(ROUNDS) * ENTRIES * (thread_count + 1), total);
}
