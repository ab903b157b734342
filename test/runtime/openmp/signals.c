// Handlers run while their thread waits at a barrier or for a lock, and replay there.
// RUN: %pclang -O1 -fopenmp %s -o program
// RUN: %replays --records 2 -- ./program 2>&1 | FileCheck %s --implicit-check-not=partrace:
// CHECK: trail
#include "Inputs/test.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void handle(int number) { handled += number == SIGUSR1; }

static void interrupt(pthread_t thread) {
  int before = handled;
  usleep(2000);
  pthread_kill(thread, SIGUSR1);
  for (long i = 0; handled == before; i++)
    mark(i);
}

int main(void) {
  pthread_t leader = pthread_self();
  omp_lock_t lock;
  omp_init_lock(&lock);
  signal(SIGUSR1, handle);
  for (int threads = 2; threads < 10; threads += 7) {
#pragma omp parallel num_threads(threads)
    {
      int is_sender = omp_get_thread_num() == 1;
      if (is_sender) {
        omp_set_lock(&lock);
        interrupt(leader);
      }
#pragma omp barrier
      if (is_sender)
        interrupt(leader);
      else
        omp_set_lock(&lock);
      omp_unset_lock(&lock);
    }
  }
  report("trail");
}
