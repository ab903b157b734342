// A trace says which modules leave races out, and its replay stops when one changes the output.
// RUN: pclang -fparallel-trace=sync -O2 %s -o program && ./program && partrace info | FileCheck %s --check-prefix=INFO
// INFO: data races are not covered
// INFO-NEXT: program: sync
// RUN: %status 67 partrace replay 2>&1 | FileCheck %s
// CHECK: data races are not covered in the program
// CHECK: REPLAY DIVERGED
// CHECK: rebuild with -fparallel-trace=full
#include <pthread.h>
#include <stdio.h>

static long turns;
static int is_done;

// Counts for as long as the main thread takes to see it start, which no two runs agree on.
static void *count(void *unused) {
  while (!is_done) {
    turns++;
    __asm__ volatile("" : : : "memory");
  }
  return unused;
}

int main(void) {
  pthread_t counter;
  pthread_create(&counter, NULL, count, NULL);
  while (turns < 50000000)
    __asm__ volatile("" : : : "memory");
  const long seen = turns;
  is_done = 1;
  pthread_join(counter, NULL);
  printf("%ld %ld\n", seen, turns);
}
