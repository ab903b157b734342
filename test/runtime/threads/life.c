// Threads start, detach, exit, run key destructors and are joined as they were; the last runs exit handlers.
// RUN: %pclang -O2 %s -o app && %replays -- ./app | FileCheck %s
// CHECK: initialised 1 destroyed 240 order
#define _GNU_SOURCE
#include "../Inputs/team.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static _Atomic unsigned destroyed;
static volatile unsigned order, initialised;

static void destroy(void *value) {
  mix(&order, (uintptr_t)value);
  destroyed++;
}

static void initialise(void) {
  dawdle(10000);
  mix(&order, pthread_self());
  pthread_key_create(&key, destroy);
  initialised++;
}

static void *child(void *number) {
  pthread_once(&once, initialise);
  pthread_setspecific(key, &number);
  mix(&order, (uintptr_t)number);
  if ((uintptr_t)number % 2)
    pthread_exit(number);
  return number;
}

static void *parent(void *unused) {
  for (uintptr_t i = 0; i < 60; i++) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN << i % 5);
    pthread_attr_setdetachstate(&attributes, i % 6 ? PTHREAD_CREATE_JOINABLE : PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    pthread_create(&thread, &attributes, child, (void *)i);
    pthread_attr_destroy(&attributes);
    void *result = NULL;
    struct timespec deadline = after(CLOCK_REALTIME, 20000);
    if (i % 6 == 1)
      pthread_detach(thread);
    while (i % 6 == 2 && pthread_tryjoin_np(thread, &result))
      mix(&order, 1);
    if ((i % 6 == 3 && pthread_timedjoin_np(thread, &result, &deadline)) || i % 6 > 3)
      pthread_join(thread, &result);
    mix(&order, (uintptr_t)result);
  }
  return unused;
}

static void report(void) {
  printf("initialised %u destroyed %u order %08x at %ld\n", initialised, destroyed, order,
         after(CLOCK_REALTIME, 0).tv_nsec);
}

int main(void) {
  (void)atexit(report);
  for (int i = 0; i < 4; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, parent, NULL);
  }
  pthread_exit(NULL);
}
