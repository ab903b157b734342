// Readers see the writes that they saw, through every form of a read-write lock.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: writes 4000
#define _GNU_SOURCE
#include "../Inputs/team.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static unsigned value, writes, seen[4];

static int take(int form) {
  struct timespec wall = after(CLOCK_REALTIME, 2000);
  struct timespec steady = after(CLOCK_MONOTONIC, 2000);
  switch (form) {
  case 0:
    return pthread_rwlock_rdlock(&lock);
  case 1:
    return pthread_rwlock_wrlock(&lock);
  case 2:
    return pthread_rwlock_tryrdlock(&lock);
  case 3:
    return pthread_rwlock_trywrlock(&lock);
  case 4:
    return pthread_rwlock_timedrdlock(&lock, &wall);
  case 5:
    return pthread_rwlock_timedwrlock(&lock, &wall);
  case 6:
    return pthread_rwlock_clockrdlock(&lock, CLOCK_MONOTONIC, &steady);
  default:
    return pthread_rwlock_clockwrlock(&lock, CLOCK_MONOTONIC, &steady);
  }
}

static void work(int me) {
  for (int i = 0; i < 2000; i++) {
    for (int error = 0; (error = take(i % 8));)
      mix(&seen[me], error);
    if (i % 2) {
      mix(&value, me);
      writes++;
    }
    mix(&seen[me], value);
    dawdle(200);
    pthread_rwlock_unlock(&lock);
  }
}

int main(void) {
  run_team(4, work);
  printf("writes %u seen %08x %08x %08x %08x\n", writes, seen[0], seen[1], seen[2], seen[3]);
}
