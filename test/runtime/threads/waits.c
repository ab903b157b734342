// Condition variables, semaphores and barriers wake whom they woke, and time out when they did.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: taken 1500 serial 500
#define _GNU_SOURCE
#include "../Inputs/team.h"

#include <errno.h>
#include <semaphore.h>

enum { ROUNDS = 500, CONSUMERS = 3 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t room;
static unsigned items, taken, serial, seen[CONSUMERS + 1];

static int wait_for_item(int form) {
  struct timespec deadline = after(form == 1 ? CLOCK_REALTIME : CLOCK_MONOTONIC, 5000);
  return form == 0   ? pthread_cond_wait(&filled, &mutex)
         : form == 1 ? pthread_cond_timedwait(&filled, &mutex, &deadline)
                     : pthread_cond_clockwait(&filled, &mutex, CLOCK_MONOTONIC, &deadline);
}

static int wait_for_room(int form) {
  struct timespec deadline = after(form == 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC, 5000);
  return form == 0   ? sem_wait(&room)
         : form == 1 ? sem_trywait(&room)
         : form == 2 ? sem_timedwait(&room, &deadline)
                     : sem_clockwait(&room, CLOCK_MONOTONIC, &deadline);
}

static void produce(int round) {
  for (int i = 0; i < CONSUMERS; i++) {
    while (wait_for_room(round % 4))
      mix(&seen[CONSUMERS], errno);
    int free_slots = 0;
    sem_getvalue(&room, &free_slots);
    mix(&seen[CONSUMERS], free_slots);
    pthread_mutex_lock(&mutex);
    items++;
    round % 2 ? pthread_cond_signal(&filled) : pthread_cond_broadcast(&filled);
    pthread_mutex_unlock(&mutex);
  }
}

static void consume(int me) {
  pthread_mutex_lock(&mutex);
  while (!items)
    mix(&seen[me], wait_for_item(me));
  items--;
  mix(&seen[me], taken++);
  pthread_mutex_unlock(&mutex);
  sem_post(&room);
}

static void work(int me) {
  for (int round = 0; round < ROUNDS; round++) {
    me == CONSUMERS ? produce(round) : consume(me);
    int result = pthread_barrier_wait(&barrier);
    if (result == PTHREAD_BARRIER_SERIAL_THREAD)
      serial++;
    mix(&seen[me], result);
  }
}

int main(void) {
  sem_init(&room, 0, 2);
  pthread_barrier_init(&barrier, NULL, CONSUMERS + 1);
  run_team(CONSUMERS + 1, work);
  printf("taken %u serial %u seen %08x %08x %08x %08x\n", taken, serial, seen[0], seen[1], seen[2], seen[3]);
}
