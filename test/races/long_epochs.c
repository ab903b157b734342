// Between distant synchronisations the check goes by whole lines at first. Its verdict is still exact to the
// byte.
// RUN: %pclang -g -O1 %s -o program
// RUN: ./program apart && partrace check --only data-race
// DEFINE: %{finds} = %status 66 partrace check --only data-race | FileCheck %s --implicit-check-not=ERROR --check-prefix
// RUN: ./program last_line && %{finds}=LAST_LINE
// RUN: ./program last_round && %{finds}=LAST_ROUND
// RUN: ./program after_the_neighbour && %{finds}=AFTER
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { LINES = 2000, ROUNDS = 6 };

static volatile struct {
  _Alignas(64) char bytes[64];
} lines[LINES];
static pthread_barrier_t barrier;
static atomic_int turn;
static const char *name;

static int is(const char *wanted) { return strcmp(name, wanted) == 0; }

// Relaxed, so it fixes the order without making one.
static void pass_turn(int number) {
  while (atomic_load_explicit(&turn, memory_order_relaxed) != number)
    sched_yield();
  atomic_store_explicit(&turn, number + 1, memory_order_relaxed);
}

static void *first(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    for (int line = 0; line < LINES; line++) {
      lines[line].bytes[0] = 1;
      lines[line].bytes[1] = 1;
    }
    pass_turn(4 * round);
    pass_turn(4 * round + 3);
    // AFTER: ERROR: data-race: read of 'lines[1999].bytes[2]' races with an earlier write
    // AFTER: long_epochs.c:[[@LINE+2]]
    if (!round && is("after_the_neighbour"))
      (void)lines[LINES - 1].bytes[2];
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

static void second(void) {
  for (int round = 0; round < ROUNDS; round++) {
    pass_turn(4 * round + 1);
    for (int line = 0; line < LINES; line++)
      lines[line].bytes[2] = 2;
    // LAST_LINE: ERROR: data-race: read of 'lines[1999].bytes[1]' races with an earlier write
    // LAST_ROUND: ERROR: data-race: read of 'lines[1999].bytes[1]' races with an earlier write
    if (round ? round == ROUNDS - 1 && is("last_round") : is("last_line"))
      (void)lines[LINES - 1].bytes[1];
    pass_turn(4 * round + 2);
    pthread_barrier_wait(&barrier);
  }
}

int main(int argc, char **argv) {
  name = argv[argc - 1];
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_t thread;
  pthread_create(&thread, NULL, first, NULL);
  second();
  pthread_join(thread, NULL);
}
