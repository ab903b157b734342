// Every way of taking a mutex or a spin lock gives its recorded result, in its recorded order.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: relock: EDEADLK, foreign unlock: EPERM, bad deadline: EINVAL
// CHECK: count 12000
#define _GNU_SOURCE
#include "../Inputs/team.h"

#include <errno.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_spinlock_t spin;
static unsigned order, spin_order, failures[4], count;

static int take(int form) {
  struct timespec deadline = after(form == 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC, 2000);
  switch (form) {
  case 0:
    return pthread_mutex_lock(&mutex);
  case 1:
    return pthread_mutex_trylock(&mutex);
  case 2:
    return pthread_mutex_timedlock(&mutex, &deadline);
  default:
    return pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &deadline);
  }
}

static void work(int me) {
  for (int i = 0; i < 3000; i++) {
    while (take(i % 4))
      failures[me]++;
    pthread_mutex_lock(&mutex);
    mix(&order, me);
    count++;
    pthread_mutex_unlock(&mutex);
    dawdle(100);
    pthread_mutex_unlock(&mutex);
    if (i % 2)
      pthread_spin_lock(&spin);
    else
      while (pthread_spin_trylock(&spin))
        failures[me]++;
    mix(&spin_order, me);
    pthread_spin_unlock(&spin);
  }
}

static int unlock_error, deadline_error;

static void misuse(int me) {
  (void)me;
  unlock_error = pthread_mutex_unlock(&checked);
  deadline_error = pthread_mutex_timedlock(&checked, &(struct timespec){.tv_nsec = -1});
}

int main(void) {
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_mutex_lock(&checked);
  int relock_error = pthread_mutex_lock(&checked);
  run_team(1, misuse);
  printf("relock: %s, foreign unlock: %s, bad deadline: %s\n", strerrorname_np(relock_error),
         strerrorname_np(unlock_error), strerrorname_np(deadline_error));
  run_team(4, work);
  printf("count %u order %08x %08x failures %u %u %u %u\n", count, order, spin_order, failures[0],
         failures[1], failures[2], failures[3]);
}
